"""Steps of many small kernels, captured once as a CUDA graph and then replayed in one launch."""

from collections.abc import Callable

import torch
from torch import Tensor

WARM_UP = 2


class Replayed[Output]:
    """`work` on `device`, for inputs of fixed shapes from any device. Any other tensor that it
    reads must change only in place, and each call overwrites the last one's outputs."""

    def __init__(self, work: Callable[..., Output], device: torch.device) -> None:
        self.work, self.device, self.calls = work, device, 0
        self.graph, self.stream = torch.cuda.CUDAGraph(), torch.cuda.Stream(device)

    def __call__(self, *inputs: Tensor) -> Output:
        self.calls += 1
        if self.calls == 1:
            self.inputs = [torch.empty_like(each, device=self.device) for each in inputs]
        for kept, given in zip(self.inputs, inputs, strict=True):
            kept.copy_(given, non_blocking=True)
        if self.calls <= WARM_UP:  # Libraries set themselves up on first use, which no graph may.
            usual = torch.cuda.current_stream(self.device)
            self.stream.wait_stream(usual)
            with torch.cuda.stream(self.stream):
                outputs = self.work(*self.inputs)
            usual.wait_stream(self.stream)
            return outputs
        if self.calls == WARM_UP + 1:
            with torch.cuda.graph(self.graph, stream=self.stream):
                self.outputs = self.work(*self.inputs)
        self.graph.replay()
        return self.outputs
