"""Pixels to findings against the same networks in eager PyTorch, and the cascade against SLIC."""

from unittest import mock

import cv2
import numpy as np
from skimage.segmentation import slic

from benchmarks.timing import Row, milliseconds
from workstation.analysis import encoder
from workstation.analysis.catalogue import shipped
from workstation.analysis.model import Model
from workstation.analysis.pipeline import analyse
from workstation.cascade.segments import label_segments
from workstation.domain.analysis import Homogeneity
from workstation.domain.image import ImageInfo, Modality, Picture
from workstation.imaging.phantoms.histology import histology
from workstation.imaging.phantoms.mammogram import mammogram
from workstation.imaging.phantoms.ultrasound import ultrasound


def _pictures():
    images = {
        Modality.MG: (mammogram("L", "MLO", (4096, 3328), mass=16).pixels >> 4).astype(np.uint8),
        Modality.US: ultrasound().pixels,
        Modality.HISTOLOGY: histology((920, 1400)).pixels,
    }
    return {key: Picture(each, ImageInfo(each.shape[:2])) for key, each in images.items()}


def _in_pytorch(picture, modality):
    """The same pipeline with PyTorch in place of each graph.

    Each graph still runs once beforehand and its answers are replayed, so that both sides classify
    the same spots. The twins' weights are random, which costs the same time.
    """
    import torch

    from workstation.training.defaults import mammograms, mg_mass, scans, us_lesion
    from workstation.training.defaults.encoder import Encoder
    from workstation.training.defaults.network import DenseNetwork

    def twin(graph, network):
        answers = {}

        @torch.inference_mode()
        def run(inputs):
            key = inputs.tobytes()
            if key not in answers:
                answers[key] = graph(inputs)
            network(torch.from_numpy(np.ascontiguousarray(inputs)))
            return answers[key]

        network.eval()
        return run

    def dense_twin(name):
        number, mg = int(name.removesuffix(".onnx").rpartition("-")[2]), modality is Modality.MG
        member, inputs = (mg_mass.MEMBERS[number], mammograms) if mg else (us_lesion.MEMBER, scans)
        network = DenseNetwork(member.backbone, 1 + len(inputs.TRAITS), inputs.STRIDE, False)
        return twin(shipped(modality).graph(name), network)

    model = Model(shipped(modality).folder)
    model.graph = dense_twin
    with mock.patch.object(encoder, "_graph", return_value=twin(encoder._graph(), Encoder(False))):
        return milliseconds(lambda: analyse(picture, model), 3)


def _cascade(evidence, scale):
    grey, tissue, values = (
        cv2.resize(layer.astype(np.uint8), None, fx=scale, fy=scale)
        for layer in (evidence.grey, evidence.tissue, evidence.evidence)
    )

    def ours():
        return label_segments(grey, tissue.view(bool), values, Homogeneity())

    count = int(ours().max())
    stock = milliseconds(lambda: slic(grey, count, compactness=0.1, channel_axis=None), 3)
    what = f"Cascade against SLIC, {grey.shape[1]}x{grey.shape[0]}"
    return Row(what, milliseconds(ours, 9), stock, target="5x, goal 20x")


def run() -> list[Row]:
    pictures = _pictures()
    ours = {
        modality: milliseconds(lambda: analyse(picture, shipped(modality)))  # noqa: B023
        for modality, picture in pictures.items()
    }
    rows = [
        Row(
            f"Pixels to findings against PyTorch, {modality.display_name.lower()}, "
            f"{picture.pixels.shape[1]}x{picture.pixels.shape[0]}",
            ours[modality],
            _in_pytorch(picture, modality),
            target="500 ms; 2.5x, goal 5x",
        )
        for modality, picture in pictures.items()
    ]
    evidence = analyse(pictures[Modality.MG], shipped(Modality.MG)).evidence
    return [*rows, _cascade(evidence, 1), _cascade(evidence, 10**0.5)]
