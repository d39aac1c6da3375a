"""Makers of the window's larger parts. Each imports late, to keep start-up short."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from workstation.ui.context import Context

if TYPE_CHECKING:
    from workstation.ui.viewer.viewer import Viewer


def load_imaging() -> None:
    """Worker thread. The slow imports that the viewer needs."""
    import workstation.imaging.files
    import workstation.imaging.heat  # noqa: F401


def load_analysis() -> None:
    """Worker thread. Loading a native library holds the GIL, so it is done before any reading."""
    import onnxruntime  # noqa: F401

    import workstation.analysis.pipeline  # noqa: F401


def viewer(context: Context) -> "Viewer":
    from workstation.ui.viewer.viewer import Viewer

    return Viewer(context.settings)


def report(context: Context) -> QWidget:
    from workstation.ui.reporting.page import ReportPage

    return ReportPage(context)


def timeline(context: Context) -> QWidget:
    from workstation.ui.reporting.timeline import Timeline

    return Timeline(context)


def details_form(context: Context) -> QWidget:
    from workstation.ui.reporting.details import DetailsForm

    return DetailsForm(context)


def network(context: Context) -> QWidget:
    from workstation.ui.network.page import NetworkPage

    return NetworkPage(context)


def audit(context: Context) -> QWidget:
    from workstation.ui.insight.page import InsightPage

    return InsightPage(context)


def similar_panel(context: Context) -> QWidget:
    from workstation.ui.insight.similar import SimilarPanel

    return SimilarPanel(context)


def models(context: Context) -> QWidget:
    from workstation.ui.models.page import ModelsPage

    return ModelsPage(context)
