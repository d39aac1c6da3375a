"""PyTorch networks to small ONNX graphs."""

import io
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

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


def export_dense(network: torch.nn.Module, path: Path, colours: int = 1) -> None:
    graph = trace_graph(network, torch.zeros(1, colours, 64, 64), {2: "rows", 3: "columns"})
    save_quantised(with_byte_filters(as_products(graph)), path)
    drop_notes(path)


def save_quantised(model: onnx.ModelProto, path: Path) -> None:
    """Products with weights run in 8-bit integers: a quarter of the size, twice the speed."""
    # Seven-bit weights cannot overflow on processors without VNNI, so every machine agrees.
    quantize_dynamic(
        model,
        path,
        ["MatMul"],
        per_channel=True,
        reduce_range=True,
        weight_type=QuantType.QInt8,
        extra_options={"MatMulConstBOnly": True},
    )


def as_products(model: onnx.ModelProto) -> onnx.ModelProto:
    """The blocks' 1x1 convolutions as matrix products, the form that is quick in integers.

    ONNX Runtime cancels the transposes between neighbours when it loads the graph.
    """
    tensors = {each.name: each for each in model.graph.initializer}
    nodes = []
    for node in model.graph.node:
        if node.op_type != "Conv" or ".mlp." not in node.input[1]:
            nodes.append(node)
            continue
        (source, weights, bias), (out,) = node.input, node.output
        matrix = numpy_helper.to_array(tensors[weights])[:, :, 0, 0].T
        tensors[weights].CopyFrom(numpy_helper.from_array(matrix, weights))
        nodes += [
            helper.make_node("Transpose", [source], [f"{out}.cells"], perm=[0, 2, 3, 1]),
            helper.make_node("MatMul", [f"{out}.cells", weights], [f"{out}.product"], node.name),
            helper.make_node("Add", [f"{out}.product", bias], [f"{out}.sum"]),
            helper.make_node("Transpose", [f"{out}.sum"], [out], perm=[0, 3, 1, 2]),
        ]
    graph = helper.make_graph(
        nodes, "dense", model.graph.input, model.graph.output, tensors.values()
    )
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version)


def with_byte_filters(model: onnx.ModelProto) -> onnx.ModelProto:
    """The other convolutions run in floats. They are stored as bytes and widened on loading."""
    graph = model.graph
    large = [each for each in graph.initializer if np.prod(each.dims) >= _LEAST_WEIGHTS]
    for tensor in [each for each in large if len(each.dims) == 4]:
        name, weights = tensor.name, numpy_helper.to_array(tensor)
        scale = np.abs(weights).max((1, 2, 3), keepdims=True).clip(1e-9) / np.float32(127)
        tensor.CopyFrom(
            numpy_helper.from_array((weights / scale).round().astype("i1"), f"{name}.i")
        )
        graph.initializer.append(numpy_helper.from_array(scale, f"{name}.scale"))
        widen = helper.make_node("Cast", [f"{name}.i"], [f"{name}.f"], to=onnx.TensorProto.FLOAT)
        graph.node.insert(0, helper.make_node("Mul", [f"{name}.f", f"{name}.scale"], [name]))
        graph.node.insert(0, widen)
    return model


def drop_notes(path: Path) -> None:
    """Nodes' names and inferred shapes, which only take room."""
    model = onnx.load(path)
    del model.graph.value_info[:]
    for node in model.graph.node:
        node.ClearField("name")
    onnx.save(model, path)
