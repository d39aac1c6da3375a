"""Millimetres, and what they rest on. Without a stated scale there are none."""

from pydicom.dataset import Dataset

from workstation.domain.geometry import Spacing
from workstation.domain.image import ScanRegion
from workstation.imaging.dicom.dataset import for_frame, items, number, numbers

_CENTIMETRES = 3
_CORNERS = ("MinX0", "MinY0", "MaxX1", "MaxY1")


def regions(header: Dataset) -> tuple[ScanRegion, ...]:
    """The ultrasound regions that are lengths along both axes; of two that overlap, the upper."""
    found = []
    given = items(header, "SequenceOfUltrasoundRegions")
    for item in sorted(given, key=lambda item: int(number(item, "RegionFlags")) & 1):
        x_mm, y_mm = (10 * abs(number(item, f"PhysicalDelta{axis}")) for axis in "XY")
        units = {number(item, f"PhysicalUnits{axis}Direction") for axis in "XY"}
        left, top, right, bottom = (int(number(item, f"RegionLocation{end}")) for end in _CORNERS)
        if units == {_CENTIMETRES} and x_mm and y_mm and left < right and top < bottom:
            spacing = Spacing(x_mm, y_mm, "ultrasound region")
            found.append(ScanRegion(left, top, right, bottom, spacing))
    return tuple(found)


def spacing(header: Dataset, scan_regions: tuple[ScanRegion, ...]) -> Spacing | None:
    if scan_regions:
        scales = {region.spacing for region in scan_regions}
        return scales.pop() if len(scales) == 1 else None
    stated = _pair(for_frame(header, "PixelMeasuresSequence"), "PixelSpacing")
    detector = _pair(for_frame(header, "FramePixelDataPropertiesSequence"), "ImagerPixelSpacing")
    detector = detector or _pair(header, "ImagerPixelSpacing")
    calibrated = "PixelSpacingCalibrationType" in header
    # PS3.3 10.7.1: a Pixel Spacing that only repeats the detector's has not been corrected.
    if stated and (calibrated or not detector or abs(stated[0] / detector[0] - 1) > 1e-3):
        return Spacing(*stated, "calibrated" if calibrated or detector else "pixel spacing")
    if detector:
        factor = _magnification(header)
        basis = f"corrected for magnification {factor:.3g}×" if factor > 1 else "at the detector"
        return Spacing(detector[0] / factor, detector[1] / factor, basis)
    scanned = _pair(header, "NominalScannedPixelSpacing")
    return Spacing(*scanned, "on the scanned film") if scanned else None


def _magnification(header: Dataset) -> float:
    geometry = for_frame(header, "XRayGeometrySequence")
    factor = number(geometry, "EstimatedRadiographicMagnificationFactor")
    if not factor and (near := number(geometry, "DistanceSourceToPatient")):
        factor = number(geometry, "DistanceSourceToDetector") / near
    return factor if 1 < factor <= 5 else 1.0


def _pair(source: Dataset, keyword: str) -> tuple[float, float] | None:
    """As x and y: DICOM gives the distance between rows first."""
    given = numbers(source, keyword)
    return (given[-1], given[0]) if len(given) in (1, 2) and min(given) > 0 else None
