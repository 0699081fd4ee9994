"""The Muon optimizer (Jordan et al., 2024), which orthogonalizes each weight matrix's momentum.

`torch.optim.Muon` iterates in bfloat16 and on one matrix at a time, which on most CPUs takes
longer than the rest of a training step. This version uses float32 and batches equal shapes.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
# The coefficients of a quintic Newton-Schulz iteration that moves singular values towards 1.
_COEFFICIENTS = 3.4445, -4.775, 2.0315
_ITERATION_COUNT = 4
# The root mean square of an update, relative to the learning rate. It is about that of AdamW.
_UPDATE_RMS = 0.2
# A narrower layer, such as a classifier, is left to AdamW.
_MIN_DIMENSION = 32


def select_hidden_matrices(module: nn.Module) -> list[Tensor]:
    """Return the parameters of `module` that Muon suits: the weights of wide linear layers."""
    weights = (layer.weight for layer in module.modules() if isinstance(layer, nn.Linear))
    return [weight for weight in weights if min(weight.shape) >= _MIN_DIMENSION]


class Muon(torch.optim.Optimizer):
    """Each parameter group has the settings `lr` and `weight_decay`, as for AdamW."""

    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {"lr": 0.0, "weight_decay": 0.0})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            weights_by_shape: dict[torch.Size, list[Tensor]] = {}
            for weight in group["params"]:
                if weight.grad is not None:
                    weights_by_shape.setdefault(weight.shape, []).append(weight)
            for shape, weights in weights_by_shape.items():
                updates = _orthogonalize(torch.stack(list(map(self._update_momentum, weights))))
                step_size = group["lr"] * _UPDATE_RMS * max(shape) ** 0.5
                decay = 1 - group["lr"] * group["weight_decay"]
                for weight, update in zip(weights, updates, strict=True):
                    # `Language.update` steps a shared encoder before its backward pass, which
                    # autograd would refuse if it saw the change.
                    weight.data.mul_(decay).sub_(update, alpha=step_size)

    def _update_momentum(self, weight: Any) -> Tensor:
        """Return the Nesterov momentum of `weight`."""
        state = self.state[weight]
        if not state:
            state["momentum"] = torch.zeros_like(weight)
        return weight.grad.lerp(state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM)


def _orthogonalize(matrices: Tensor) -> Tensor:
    """Return approximately the nearest semi-orthogonal matrix to each of `matrices`."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalize(matrices.mT).mT
    linear, cubic, quintic = _COEFFICIENTS
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(_ITERATION_COUNT):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=linear)
    return matrices
