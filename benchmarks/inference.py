"""Pixels to findings against the same networks in eager PyTorch, and the cascade against SLIC."""

import functools
import tempfile
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
import tifffile
from pydicom import uid
from skimage.segmentation import slic

from benchmarks.mammograms import write_copies
from benchmarks.timing import Row, milliseconds
from workstation.analysis import encoder, runtime
from workstation.analysis.catalogue import shipped
from workstation.analysis.model import Model
from workstation.analysis.pipeline import analyse
from workstation.cascade.segments import label_segments
from workstation.domain.analysis import Homogeneity, Status
from workstation.domain.image import Modality
from workstation.imaging.files import load_picture, read_info
from workstation.imaging.phantoms.histology import histology
from workstation.imaging.phantoms.ultrasound import ultrasound


def _files(folder):
    """Uncompressed, so that the time is that of reducing, windowing and analysing the pixels."""
    rasters = {Modality.US: ultrasound().pixels, Modality.HISTOLOGY: histology((920, 1400)).pixels}
    (mammogram,) = write_copies(folder, (4096, 3328), uid.ExplicitVRLittleEndian, 1)
    files = {Modality.MG: mammogram}
    for modality, pixels in rasters.items():
        files[modality] = folder / f"{modality}.tif"
        tifffile.imwrite(files[modality], pixels)
    return files


def _examine(path, model):
    analysis = analyse(load_picture(path), model)
    assert analysis.status is Status.OK, analysis.error
    return analysis


def _in_pytorch(path, modality):
    """The same pipeline with PyTorch in place of each graph.

    Each graph still runs once beforehand and its answers are replayed, so that both sides classify
    the same spots. The twins' weights are random, which costs the same time.
    """
    import torch

    from workstation.training.defaults import mammograms, mg_mass, scans, us_lesion
    from workstation.training.defaults.encoder import Encoder
    from workstation.training.defaults.fields import FieldNetwork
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

    def dense_twin(name, **_):
        if modality is Modality.HISTOLOGY:
            return twin(shipped(modality).graph(name), FieldNetwork(False))
        number, mg = int(name.removesuffix(".onnx").rpartition("-")[2]), modality is Modality.MG
        member, inputs = (mg_mass.MEMBERS[number], mammograms) if mg else (us_lesion.MEMBER, scans)
        channels = 1 + len(inputs.TRAITS)
        network = DenseNetwork(member.backbone, channels, inputs.STRIDE, False, member.stages)
        return twin(shipped(modality).graph(name), network)

    model = Model(shipped(modality).folder)
    model.graph = dense_twin
    with mock.patch.object(encoder, "_graph", return_value=twin(encoder._graph(), Encoder(False))):
        together = milliseconds(lambda: _examine(path, model), 9)
        # PyTorch may prefer its networks one after another, each on all cores: it gets its best.
        with mock.patch.object(runtime, "_threads", return_value=1):
            return min(together, milliseconds(lambda: _examine(path, model), 9))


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
    with tempfile.TemporaryDirectory() as folder:
        files = _files(Path(folder))
        ours = {
            modality: milliseconds(functools.partial(_examine, path, shipped(modality)), 9)
            for modality, path in files.items()
        }
        rows = [
            Row(
                f"Pixels to findings against PyTorch, {modality.display_name.lower()}, "
                + "x".join(map(str, read_info(path).shape)),
                ours[modality],
                _in_pytorch(path, modality),
                target="500 ms; 2.5x, goal 5x",
            )
            for modality, path in files.items()
        ]
        evidence = _examine(files[Modality.MG], shipped(Modality.MG)).evidence
    return [*rows, _cascade(evidence, 1), _cascade(evidence, 10**0.5)]
