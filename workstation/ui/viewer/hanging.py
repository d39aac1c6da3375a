"""Which images are shown together, and in what order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import zip_longest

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
    steps = [*_pair_steps(now, before), *_pages(now, before)]
    return steps + list(_singles(now, before))


class _Views:
    """A study's images, sorted into views. A tomosynthesis is a view of its own."""

    def __init__(self, images: Sequence[StudyImage], prior: bool = False) -> None:
        self.prior = prior
        self.by_view: dict[tuple[str, Side | None], list[StudyImage]] = {}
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
    if total < 2:
        return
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


def _pages(now: _Views, before: _Views | None) -> Iterator[Step]:
    slots = now.loose_slots()
    earlier = before.loose_slots() if before else []
    size = PAGE // 2 if earlier else PAGE
    if len(slots) < 2:
        return
    for start in range(0, len(slots), size):
        page = slots[start : start + size]
        beside = zip_longest(page, earlier[start : start + len(page)])
        blocks = tuple((slot,) for both in beside for slot in both if slot)
        name = f"Images {start + 1}–{start + len(page)} of {len(slots)}"
        if len(page) > 1:
            yield Step(name, Layout.EXTRA if now.by_view else Layout.OVERVIEW, blocks)


def _singles(now: _Views, before: _Views | None) -> Iterator[Step]:
    groups = [[views.slot(*which) for views in (now, before) if views] for which in now.singles()]
    earlier = before.loose_slots() if before else []
    groups += [[slot, *earlier[at : at + 1]] for at, slot in enumerate(now.loose_slots())]
    if before:
        used = {slot.image_id for group in groups for slot in group}
        every = [before.slot(*which) for which in before.singles()] + earlier
        groups += [[slot] for slot in every if slot.image_id not in used]
    for group in groups:
        name = "Prior " * group[0].prior + group[0].label
        yield Step(name, Layout.SINGLE, tuple((slot,) for slot in group))
