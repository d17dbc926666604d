"""Run a network on a batch: compiled and quantised on a CPU, or in half precision on CUDA."""

import ctypes
import threading
from collections import OrderedDict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from memory_schema.errors import LongtakeError

_KEPT_SHAPES = 6


class Runtime(Protocol):
    def __call__(self, inputs: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
        """Take inputs of one shape, and return each one's outputs."""


def choose_device(wanted: str) -> str:
    if wanted == "cpu":
        return "cpu"
    try:
        # Without the driver there is no need to spend seconds importing torch to find out.
        ctypes.CDLL("libcuda.so.1")
        import torch

        available = torch.cuda.is_available()
    except OSError:
        available = False
    if wanted == "cuda" and not available:
        raise LongtakeError("No CUDA device was found; install its driver, or pass --device cpu.")
    return "cuda" if available else "cpu"


class CompiledRuntime:
    """Runs one input on each core, which scales better than sharing the cores over one input."""

    def __init__(self, path: Path, threads: int) -> None:
        self._path, self._threads = path, threads
        self._queues: OrderedDict[tuple[int, ...], Any] = OrderedDict()
        self._busy = threading.Lock()

    def __call__(self, inputs: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
        outputs: list[list[np.ndarray]] = [[] for _ in inputs]
        if not inputs:
            return outputs
        with self._busy:
            queue = self._queue(inputs[0].shape)
            try:
                for tensor, output in zip(inputs, outputs, strict=True):
                    queue.start_async([tensor[None]], output)
            finally:
                # A callback that is still running when an interrupt ends Python aborts the process.
                queue.wait_all()
        return outputs

    def _queue(self, shape: tuple[int, ...]) -> Any:
        if shape not in self._queues:
            import openvino

            core = openvino.Core()
            model = core.read_model(self._path)
            model.reshape([1, *shape])
            options = {
                "NUM_STREAMS": self._threads,
                "INFERENCE_NUM_THREADS": self._threads,
                "ENABLE_CPU_PINNING": False,
            }
            queue = openvino.AsyncInferQueue(
                core.compile_model(model, "CPU", options), self._threads
            )
            queue.set_callback(
                lambda request, output: output.extend(
                    tensor.data[0].copy() for tensor in request.output_tensors
                )
            )
            self._queues[shape] = queue
            if len(self._queues) > _KEPT_SHAPES:
                self._queues.popitem(last=False)
        self._queues.move_to_end(shape)
        return self._queues[shape]


class TorchRuntime:
    def __init__(self, network: Any, device: str = "cuda", precision: str = "float16") -> None:
        import torch

        self._network = network.to(device, getattr(torch, precision))
        self._device = device

    def __call__(self, inputs: Sequence[np.ndarray]) -> list[list[np.ndarray]]:
        import torch

        if not inputs:
            return []
        with torch.inference_mode():
            outputs = self._network(torch.from_numpy(np.stack(inputs)).to(self._device))
        arrays = [output.cpu().numpy() for output in outputs]
        return [list(each) for each in zip(*arrays, strict=True)]
