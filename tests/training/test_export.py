import numpy as np
import onnxruntime
import pytest

pytest.importorskip("skl2onnx", reason="needs the train extra")

from workstation.training.published.classifiers import CLASSIFIERS, fit_classifier
from workstation.training.published.export import learner_graph
from workstation.training.published.learner import Learner, encode, fit_encoders, standardised
from workstation.training.published.selection import DCA, MRMR


def features(labels, seed):
    random = np.random.default_rng(seed)
    shift = labels[:, None]
    return {
        "sift": (random.integers(0, 99, (len(labels), 3 * 128)) + 9 * shift).astype(np.uint8),
        "hog": (random.normal(size=(len(labels), 20)) + shift / 3).astype(np.float32),
        "resnet50": (random.normal(size=(len(labels), 9)) + shift / 2).clip(0).astype(np.float32),
    }


@pytest.mark.parametrize("name", CLASSIFIERS)
@pytest.mark.parametrize(("classes", "step"), [(2, DCA()), (3, MRMR(12))])
def test_an_exported_learner_agrees_with_its_original(name, classes, step):
    labels = np.arange(60) % classes
    training, fresh = features(labels, 0), features(labels, 1)
    encoders = fit_encoders(training, 0)
    reducer = standardised(step)
    reduced = reducer.fit_transform(np.hstack([*encode(encoders, training).values()]), labels)
    classifier = fit_classifier(name, reduced.astype(np.float32), labels, 0)
    learner = Learner(encoders, reducer, classifier, ())

    graph = learner_graph(learner)
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    exported = session.run(None, {name: rows.astype(np.float32) for name, rows in fresh.items()})

    np.testing.assert_allclose(exported[-1], learner.probabilities(fresh), atol=1e-4)
