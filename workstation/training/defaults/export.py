"""PyTorch networks to small ONNX graphs."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

_LEAST_WEIGHTS = 4096


def trace_graph(
    network: torch.nn.Module, example: torch.Tensor, free: dict[int, str]
) -> onnx.ModelProto:
    """`free` names the input's axes whose length may vary."""
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer's notes on timm's shape assertions
        torch.onnx.export(
            network.eval(),
            (example,),
            buffer,
            input_names=["image"],
            dynamic_axes={"image": free},
            opset_version=20,
            dynamo=False,
        )
    return onnx.load_from_string(buffer.getvalue())


def export_dense(network: torch.nn.Module, path: Path) -> None:
    """Weights are stored as bytes, a scale for each filter, and widened again on loading."""
    model = trace_graph(network, torch.zeros(1, 1, 64, 64), {2: "rows", 3: "columns"})
    graph = model.graph
    for tensor in [each for each in graph.initializer if np.prod(each.dims) >= _LEAST_WEIGHTS]:
        name, weights = tensor.name, numpy_helper.to_array(tensor)
        within = (0,) if weights.ndim == 2 else tuple(range(1, weights.ndim))
        scale = np.abs(weights).max(within, keepdims=True).clip(1e-9) / np.float32(127)
        tensor.CopyFrom(
            numpy_helper.from_array((weights / scale).round().astype("i1"), f"{name}.i")
        )
        graph.initializer.append(numpy_helper.from_array(scale, f"{name}.scale"))
        widen = helper.make_node("Cast", [f"{name}.i"], [f"{name}.f"], to=onnx.TensorProto.FLOAT)
        graph.node.insert(0, helper.make_node("Mul", [f"{name}.f", f"{name}.scale"], [name]))
        graph.node.insert(0, widen)
    onnx.save(model, path)
