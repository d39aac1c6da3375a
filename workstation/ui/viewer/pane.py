"""What the reader has done to the view of one image. It lasts while the study is open."""

from dataclasses import dataclass, field, replace

from workstation.domain.study import Study, StudyImage
from workstation.ui.viewer.frames import Want
from workstation.ui.viewer.measure import Measurement
from workstation.ui.viewer.raster import Look
from workstation.ui.viewer.transform import Placement


@dataclass(eq=False)
class Pane:
    study: Study
    image: StudyImage
    placement: Placement
    prior: bool = False
    index: int = 0  # the frame asked for; the one on screen may still be another
    look: Look = field(default_factory=Look)
    measurements: list[Measurement] = field(default_factory=list)

    @property
    def mirrored(self) -> bool:
        return self.placement.info.hanging != self.image.info.hanging

    def mirror(self) -> None:
        """On screen only, for a file that does not say which way round it is."""
        hanging = self.placement.info.hanging
        flipped = replace(hanging, flip_x=not hanging.flip_x)
        self.placement = Placement(replace(self.image.info, hanging=flipped))

    @property
    def want(self) -> Want:
        return Want(self.image, self.index)

    @property
    def kind(self) -> str:
        """Only viewports of one kind are linked."""
        return self.image.info.modality or ""


def panes_for(study: Study, prior: Study | None, before: dict[int, Pane]) -> dict[int, Pane]:
    """A pane for each image, by its id. Those in `before` are kept and brought up to date."""
    panes = {}
    for owner in filter(None, (study, prior)):
        for image in owner.images:
            pane = before.get(image.id)
            if pane is None or pane.image.path != image.path:
                pane = Pane(owner, image, Placement(image.info))
            elif pane.image.info != image.info:
                pane.placement = Placement(image.info)
            pane.study, pane.image, pane.prior = owner, image, owner is not study
            panes[image.id] = pane
    return panes
