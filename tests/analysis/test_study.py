from workstation.analysis.study import summarise
from workstation.domain.analysis import Analysis, Candidate, Status
from workstation.domain.geometry import Outline
from workstation.domain.image import ImageInfo, Modality, Side


def view(side, name, score=0.5, depth=0.5, **facts):
    found = Candidate((0, 0), Outline.of([(0, 0), (1, 0), (1, 1)]), score, depth=depth)
    info = ImageInfo((9, 9), modality=Modality.MG, side=side, view=name)
    return info, Analysis(Status.OK, score=score, candidates=(found,), **facts)


def test_only_the_other_view_of_the_same_breast_at_the_same_depth_agrees():
    own = view(Side.LEFT, "CC")
    assert summarise([own, view(Side.LEFT, "MLO", 0.9)]).agreed[0, 0] > 0.7
    for other in (view(Side.RIGHT, "MLO"), view(Side.LEFT, "CC"), view(Side.LEFT, "MLO", depth=1)):
        assert not summarise([own, other]).agreed
    assert not summarise([view(None, "CC"), view(None, "MLO")]).agreed


def test_the_study_scores_as_its_worse_breast():
    summary = summarise(
        [view(Side.LEFT, "CC", 0.8), view(Side.LEFT, "MLO", 0.4), view(Side.RIGHT, "CC", 0.1)]
    )
    assert 0.6 < summary.breasts[Side.LEFT] < 0.8
    assert summary.breasts[Side.RIGHT] == 0.1
    assert summary.score == summary.breasts[Side.LEFT]


def test_failed_and_unfamiliar_images_give_no_score():
    failed = (ImageInfo((9, 9)), Analysis(Status.FAILED))
    assert summarise([failed, view(Side.LEFT, "CC", unfamiliar="odd")]).score is None
