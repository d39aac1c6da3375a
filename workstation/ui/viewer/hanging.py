"""Which images are shown together, and in what order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from workstation.domain.image import ImageInfo, Modality, Side
from workstation.domain.study import Study, StudyImage

STANDARD_VIEWS = ("CC", "MLO")
SIDES = (Side.RIGHT, Side.LEFT)  # as they hang: the right breast on the reader's left
PAGE = 4  # images in a step that has no pairs


class Layout(StrEnum):
    OVERVIEW = "overview"
    CC = "cc"
    MLO = "mlo"
    EXTRA = "extra"
    SINGLE = "single"


@dataclass(frozen=True)
class Slot:
    """One viewport's content. Without an image, it names the view that is missing."""

    label: str
    image_id: int | None = None
    prior: bool = False
    side: Side | None = None  # of a mammogram in a pair


# Slots that stay side by side: a back-to-back pair, or one image.
Block = tuple[Slot, ...]


@dataclass(frozen=True)
class Step:
    name: str
    layout: Layout
    blocks: tuple[Block, ...]

    @property
    def image_ids(self) -> list[int]:
        return [
            slot.image_id for block in self.blocks for slot in block if slot.image_id is not None
        ]


def view_label(info: ImageInfo) -> str:
    side = info.side.value if info.side else "Side unknown"
    if info.modality is Modality.MG:
        return (" " if info.side else ", ").join([side, info.view or "view unknown"])
    kind = info.modality.display_name if info.modality else "Modality unknown"
    known = " ".join(filter(None, [side, info.view]))
    return f"{known} {kind}" if info.side else f"{kind}, side unknown"


def hang(study: Study, prior: Study | None = None) -> list[Step]:
    """The steps of a reading. Every image of both studies has a step of its own at the end."""
    now = _Views(study.images)
    before = _Views(prior.images, prior=True) if prior else None
    # Each image with its counterpart in the prior.
    placed = [[views.slot(*which) for views in (now, before) if views] for which in now.singles()]
    earlier = before.loose_slots() if before else []
    loose = [[slot, *earlier[at : at + 1]] for at, slot in enumerate(now.loose_slots())]
    sides = {side for _, side in now.by_view}
    if len(sides) == 1:  # pairs would leave half of the screen empty
        name = f"{sides.pop().name.capitalize()} breast only"
        steps = list(_pages(name, placed + loose, Layout.OVERVIEW))
    else:
        steps = list(_pair_steps(now, before))
        steps += _pages("Images", loose, Layout.EXTRA if steps else Layout.OVERVIEW)
    return steps + list(_singles(placed + loose, before))


class _Views:
    """A study's images, sorted into views. A tomosynthesis is a view of its own."""

    def __init__(self, images: Sequence[StudyImage], prior: bool = False) -> None:
        self.prior = prior
        self.by_view: dict[tuple[str, Side], list[StudyImage]] = {}
        self.loose: list[StudyImage] = []
        for image in sorted(images, key=lambda image: image.info.for_processing):
            info = image.info
            if info.modality is Modality.MG and info.side and info.view:
                view = info.view + (" tomosynthesis" if info.frames > 1 else "")
                self.by_view.setdefault((view, info.side), []).append(image)
            else:
                self.loose.append(image)

    @property
    def views(self) -> list[str]:
        present = dict.fromkeys(view for view, _ in self.by_view)
        return sorted(present, key=lambda view: (view not in STANDARD_VIEWS, view))

    def count(self, view: str) -> int:
        return max(len(self.by_view.get((view, side), [])) for side in SIDES)

    def slot(self, view: str, side: Side, repeat: int = 0) -> Slot:
        images = self.by_view.get((view, side), [])
        if not images:
            return Slot(f"{side.value} {view}", None, self.prior, side)
        # A view taken once stays beside each repeat of the other breast.
        at = min(repeat, len(images) - 1)
        which = f" ({at + 1} of {len(images)})" if len(images) > 1 else ""
        return Slot(f"{side.value} {view}{which}", images[at].id, self.prior, side)

    def pair(self, view: str, repeat: int = 0) -> Block:
        return tuple(self.slot(view, side, repeat) for side in SIDES)

    def loose_slots(self) -> list[Slot]:
        total = len(self.loose)
        return [
            Slot(view_label(image.info) + f" ({at} of {total})" * (total > 1), image.id, self.prior)
            for at, image in enumerate(self.loose, 1)
        ]

    def singles(self) -> Iterator[tuple[str, Side, int]]:
        for view in self.views:
            for side in SIDES:
                for repeat in range(len(self.by_view.get((view, side), []))):
                    yield view, side, repeat


def _pair_steps(now: _Views, before: _Views | None) -> Iterator[Step]:
    def blocks(view: str, repeat: int = 0) -> tuple[Block, ...]:
        return tuple(views.pair(view, repeat) for views in (now, before) if views)

    total = sum(map(len, now.by_view.values())) + len(now.loose)
    if all(now.count(view) for view in STANDARD_VIEWS):
        shown = sum((view, side) in now.by_view for view in STANDARD_VIEWS for side in SIDES)
        name = "Four views" + f" (+{total - shown} more)" * (total > shown)
        yield Step(name, Layout.OVERVIEW, blocks("CC") + blocks("MLO"))
    for view in now.views:
        for repeat in range(now.count(view)):
            standard = view in STANDARD_VIEWS and not repeat
            layout = Layout(view.lower()) if standard else Layout.EXTRA
            name = f"{view} pair" + f", repeat {repeat}" * bool(repeat)
            yield Step(name, layout, blocks(view, repeat))


def _pages(name: str, groups: list[list[Slot]], layout: Layout) -> Iterator[Step]:
    size = PAGE // max(map(len, groups), default=1)
    for start in range(0, len(groups) if len(groups) > 1 else 0, size):
        page = groups[start : start + size]
        which = f" ({start + 1}–{start + len(page)} of {len(groups)})" * (len(groups) > size)
        yield Step(name + which, layout, tuple((slot,) for group in page for slot in group))


def _singles(groups: list[list[Slot]], before: _Views | None) -> Iterator[Step]:
    if before:
        used = {slot.image_id for group in groups for slot in group}
        every = [before.slot(*which) for which in before.singles()] + before.loose_slots()
        groups = groups + [[slot] for slot in every if slot.image_id not in used]
    for group in groups:
        name = "Prior " * group[0].prior + group[0].label
        yield Step(name, Layout.SINGLE, tuple((slot,) for slot in group))
