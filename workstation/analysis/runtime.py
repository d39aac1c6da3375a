"""ONNX graphs, run on the best provider that is installed."""

import functools
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import psutil

Item = TypeVar("Item")
Result = TypeVar("Result")

_GPU_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")
_PHYSICAL_CORES = psutil.cpu_count(logical=False) or os.cpu_count() or 1
_MOST_ABREAST = 4
_starting = threading.Lock()


def _threads() -> int:
    """joblib's workers get their share of the cores through OMP_NUM_THREADS; else 0."""
    return int(os.environ.get("OMP_NUM_THREADS") or 0)


def _cores() -> int:
    return _threads() or _PHYSICAL_CORES


def side_by_side(run: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """These graphs are small: a run to each core is quicker than each run across the cores."""
    with ThreadPoolExecutor(min(_cores(), _MOST_ABREAST), "workstation-graph") as pool:
        return list(pool.map(run, items))


def at_once(*jobs: Callable[[], Result]) -> list[Result]:
    return side_by_side(lambda job: job(), jobs)


@functools.cache
def _share_memory() -> None:
    """One pool for all graphs; each would otherwise keep its own peak for good."""
    import onnxruntime as ort

    place = ort.OrtMemoryInfo(
        "Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT
    )
    ort.create_and_register_allocator(place, ort.OrtArenaCfg({}))


class Graph:
    """Safe to call from any thread; it releases the GIL while it runs."""

    def __init__(self, content: bytes, abreast: bool = False) -> None:
        """A graph that runs `abreast` of others, through `side_by_side`, takes only its share."""
        import onnxruntime

        with _starting:
            _share_memory()
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.use_env_allocators", "1")
        options.enable_mem_pattern = False  # it plans a block for each shape, and shapes vary
        options.log_severity_level = 4  # errors arrive as exceptions
        share = min(max(1, _cores() // _MOST_ABREAST), _MOST_ABREAST)
        options.intra_op_num_threads = share if abreast else _threads()  # 0: the runtime's choice
        # Spinning threads would take the cores from decoding and from the window.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # A graph may name files of weights; those would escape the card's hashes.
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", os.devnull
        )
        installed = onnxruntime.get_available_providers()
        providers = [name for name in _GPU_PROVIDERS if name in installed]
        self._session = onnxruntime.InferenceSession(
            content, options, providers=[*providers, "CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]

    def __call__(self, *inputs: np.ndarray) -> list[np.ndarray]:
        feed = dict(zip(self._inputs, map(np.ascontiguousarray, inputs), strict=True))
        return self._session.run(None, feed)
