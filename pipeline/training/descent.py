"""Gradient descent for the convolutional networks: Muon on their inner kernels, and AdamW on the rest."""

from pathlib import Path

import torch
from torch import Tensor, nn

WARM_UP = 100  # steps
CHECKPOINT_EVERY = 500


class Descent:
    """The rate holds for the first `hold` of the steps, then falls to 0. A run resumes from its `checkpoint`."""

    def __init__(self, network: nn.Module, rate: float, steps: int, checkpoint: Path | None, hold: float = 0) -> None:
        self.network, self.rate, self.steps, self.checkpoint, self.hold = network, rate, steps, checkpoint, hold
        network.to(memory_format=torch.channels_last)
        # Muon steps matrices only, so it is given flat views of the kernels.
        self.kernels = [p for p in network.parameters() if p.ndim == 4 and min(p.shape[:2]) > 4]
        self.flat = [_flatten(kernel.detach()) for kernel in self.kernels]
        others = [p for p in network.parameters() if all(p is not kernel for kernel in self.kernels)]
        self.optimisers = [
            torch.optim.Muon(self.flat, rate, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, rate, weight_decay=0.01, fused=True),
        ]
        self.done = 0
        if checkpoint and checkpoint.exists():
            self.done, states = torch.load(checkpoint, weights_only=True)
            for part, state in zip([network, *self.optimisers], states, strict=True):
                part.load_state_dict(state)

    def step(self, loss: Tensor) -> None:
        """Moves the weights down the loss's gradient."""
        self.done += 1
        self.network.zero_grad()
        loss.backward()
        for view, kernel in zip(self.flat, self.kernels, strict=True):
            view.grad = _flatten(kernel.grad)
        share = min(self.done / min(WARM_UP, self.steps / 5), 1, (1.001 - self.done / self.steps) / (1 - self.hold))
        for optimiser in self.optimisers:
            optimiser.param_groups[0]["lr"] = self.rate * share
            optimiser.step()
        if self.checkpoint and (self.done % CHECKPOINT_EVERY == 0 or self.done == self.steps):
            partial = self.checkpoint.with_suffix(".partial")
            torch.save((self.done, [part.state_dict() for part in (self.network, *self.optimisers)]), partial)
            partial.replace(self.checkpoint)


def _flatten(kernel: Tensor) -> Tensor:
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
