"""Convolutions in PyTorch, rounded as they will be in int8, and how they are fitted."""

import math
import sys
from collections.abc import Callable

import numpy as np
import torch
from torch.nn import functional

from imgfilter.pictures.network import LINEAR_LAYERS
from imgfilter_kernels.convolution import MAP_LIMIT, MAP_UNIT, WEIGHT_BITS

LIMIT = MAP_LIMIT / MAP_UNIT
WEIGHT_UNIT = 1 << WEIGHT_BITS
# In int8, a sum is kept as two halves, each of which stops at 16. Only wide windows come near that.
SAFE_SUM, WIDE_WINDOW, OVERFLOW_COST = 16, 280, 0.3


def rounded(numbers: torch.Tensor, unit: int) -> torch.Tensor:
    """In place, and unseen by the gradient."""
    numbers.data.mul_(unit).round_().mul_(1 / unit)
    return numbers


class Layers:
    """`shapes` gives each layer's (outputs, rows, columns, inputs). Windows are flat, as Muon wants them."""

    def __init__(
        self, shapes: dict[str, tuple[int, int, int, int]], start: dict[str, np.ndarray] | None = None
    ) -> None:
        self.shapes, self.windows, self.biases = shapes, {}, {}
        self.overflows: list[torch.Tensor] = []
        for name, (outputs, *window) in shapes.items():
            if start:
                weights, bias = (torch.tensor(start[key]).float() for key in (name, f"{name}.bias"))
            else:
                weights, bias = torch.randn(outputs, *window) * (1.0 / math.prod(window)) ** 0.5, torch.zeros(outputs)
            self.windows[name], self.biases[name] = weights.reshape(outputs, -1).requires_grad_(), bias.requires_grad_()

    def __call__(self, name: str, maps: torch.Tensor) -> torch.Tensor:
        window = rounded(self.windows[name].clone(), WEIGHT_UNIT).view(self.shapes[name]).permute(0, 3, 1, 2)
        rows = window.shape[2]
        if rows == 2 and (maps.shape[2] % 2 or maps.shape[3] % 2):
            maps = functional.pad(maps, (0, maps.shape[3] % 2, 0, maps.shape[2] % 2))
        maps = functional.conv2d(maps, window, self.biases[name], stride=2 if rows == 2 else 1, padding=int(rows == 3))
        if name in LINEAR_LAYERS:
            return maps
        if window[0].numel() > WIDE_WINDOW:
            self.overflows.append(functional.softshrink(maps, SAFE_SUM).abs().mean().float())
        return rounded(functional.hardtanh(maps, 0, LIMIT), MAP_UNIT)

    def arrays(self) -> dict[str, np.ndarray]:
        windows = {
            name: rounded(window.clone(), WEIGHT_UNIT).view(self.shapes[name]) for name, window in self.windows.items()
        }
        biases = {f"{name}.bias": bias for name, bias in self.biases.items()}
        return {name: tensor.detach().numpy().astype(np.float16) for name, tensor in (windows | biases).items()}

    def fit(self, next_loss: Callable[[], torch.Tensor], steps: int, rate: float) -> None:
        hidden = [window for name, window in self.windows.items() if name not in LINEAR_LAYERS]
        outputs = [window for name, window in self.windows.items() if name in LINEAR_LAYERS]
        optimizers = [
            torch.optim.Muon(hidden, rate, weight_decay=0.03, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW([*outputs, *self.biases.values()], rate, betas=(0.9, 0.98), weight_decay=0),
        ]
        recent = 0.0
        for step in range(steps):
            loss = next_loss() + OVERFLOW_COST * sum(self.overflows)
            self.overflows.clear()
            loss.backward()
            torch.nn.utils.clip_grad_norm_([*self.windows.values(), *self.biases.values()], 2.0)
            for optimizer in optimizers:
                optimizer.param_groups[0]["lr"] = rate * min((step + 1) / 50, 1, 1.4 * (1 - step / steps))
                optimizer.step()
                optimizer.zero_grad()
            for window in self.windows.values():
                window.data.clamp_(-MAP_LIMIT / WEIGHT_UNIT, MAP_LIMIT / WEIGHT_UNIT)
            recent += loss.item()
            if step % 250 == 249:
                print(f"step {step + 1} of {steps}: loss {recent / 250:.3f}", file=sys.stderr, flush=True)
                recent = 0.0
