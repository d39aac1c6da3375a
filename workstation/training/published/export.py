"""Fitted scikit-learn and XGBoost objects as ONNX graphs."""

import warnings
from collections.abc import Callable

import numpy as np
import onnx
from onnx import TensorProto, compose, helper, numpy_helper
from onnxmltools.convert import convert_xgboost
from onnxmltools.convert.common.data_types import FloatTensorType as BoosterInput
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import FloatTensorType
from sklearn.base import BaseEstimator, is_classifier
from sklearn.decomposition import PCA
from xgboost import XGBClassifier

from workstation.features.descriptors import SIFT_LENGTH
from workstation.training.published.learner import Learner
from workstation.training.published.words import VisualWords

_OPSET = 15
_BLOCK = 512


def estimator_graph(estimator: BaseEstimator) -> onnx.ModelProto:
    """Input "samples"; the last output is a classifier's probabilities or a regressor's values."""
    shape = [None, estimator.n_features_in_]
    if isinstance(estimator, XGBClassifier):
        inputs = [("samples", BoosterInput(shape))]
        return convert_xgboost(estimator, "estimator", inputs, target_opset=_OPSET)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # it reads deprecated attributes of SVC
        return convert_sklearn(
            estimator,
            "estimator",
            [("samples", FloatTensorType(shape))],
            options={"zipmap": False} if is_classifier(estimator) else None,
            target_opset=_OPSET,
        )


class _Graph:
    """Nodes and constants, named as they are added."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: object) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"step{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def affine(self, source: str, transform: Callable[[np.ndarray], np.ndarray], width: int) -> str:
        """Any affine map, read off from what it does to the origin and the axes."""
        offset = transform(np.zeros((1, width)))
        axes = (np.eye(min(_BLOCK, width - at), width, at) for at in range(0, width, _BLOCK))
        weights = np.vstack([transform(block) - offset for block in axes])
        if (np.count_nonzero(weights, axis=0) <= 1).all():  # it only picks and scales columns
            picked = self.add("Gather", source, np.abs(weights).argmax(0), axis=1)
            return self.add("Add", self.add("Mul", picked, weights.sum(0)), offset)
        return self.add("Add", self.add("MatMul", source, weights), offset)

    def word_shares(self, source: str, words: VisualWords, descriptors: int) -> str:
        rows = self.add("Reshape", source, np.array([0, descriptors, SIFT_LENGTH]))
        closeness = self.add("Add", self.add("MatMul", rows, words.vocabulary_.T), words.offsets_)
        nearest = self.add("Cast", self.add("Hardmax", closeness), to=TensorProto.DOUBLE)
        return self.add("ReduceMean", nearest, axes=[1], keepdims=0)


def learner_graph(learner: Learner) -> onnx.ModelProto:
    """An input for each feature, by its name; the last output is the probabilities."""
    graph, encoded = _Graph(), []
    widths = {name: encoder.n_features_in_ for name, encoder in learner.encoders.items()}
    for name, encoder in learner.encoders.items():
        if isinstance(encoder, VisualWords):
            encoded.append(graph.word_shares(name, encoder, widths[name] // SIFT_LENGTH))
            continue
        wide = graph.add("Cast", name, to=TensorProto.DOUBLE)
        is_pca = isinstance(encoder, PCA)
        encoded.append(graph.affine(wide, encoder.transform, widths[name]) if is_pca else wide)
    joined = graph.add("Concat", *encoded, axis=1)
    reduced = graph.affine(joined, learner.reducer.transform, learner.reducer.n_features_in_)
    output = graph.add("Cast", reduced, to=TensorProto.FLOAT)

    def matrix(name: str, width: int) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, width])

    head = estimator_graph(learner.classifier)
    front = helper.make_graph(
        graph.nodes,
        "features",
        [matrix(name, widths[name]) for name in learner.encoders],
        [matrix(output, learner.classifier.n_features_in_)],
        graph.constants,
    )
    versions = {entry.domain: entry.version for entry in head.opset_import} | {"": _OPSET}
    return helper.make_model(
        compose.merge_graphs(front, head.graph, [(output, "samples")]),
        opset_imports=[helper.make_opsetid(*entry) for entry in sorted(versions.items())],
        ir_version=8,
    )
