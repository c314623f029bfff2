"""SOAP (Vyas et al., 2024): AdamW in the eigenbases of each weight matrix's gradient covariances."""

from collections import defaultdict

import torch
from torch import Tensor

BETAS = (0.95, 0.99)
REFRESH = 20  # steps between updates of the bases
MAX_SIDE = 256  # a longer side of a matrix is not rotated: the cost grows with its cube
# A gradient has few directions, and in all others there is only rounding. These two keep it from being amplified.
SHIFT = 1e-6  # of a covariance's mean eigenvalue is added to all, so that such directions keep their axes
FLOOR = 1e-6  # of a matrix's mean second moment is the least, so that such directions get no full step


class Soap:
    """Stands between weight matrices and an Adam optimiser, which works on the `rotated` tensors in their place."""

    def __init__(self, weights: list[Tensor], weight_decay: float) -> None:
        by_shape = defaultdict(list)
        for weight in weights:
            by_shape[_matrices(weight).shape[1:]].append(weight)
        self.stacks = [_Stack(alike) for alike in by_shape.values()]
        self.rotated = [stack.rotated for stack in self.stacks]
        self.weight_decay = weight_decay

    @torch.no_grad()
    def step(self, adam: torch.optim.Optimizer, rate: Tensor) -> None:
        """Let Adam take its step, and apply to the weights what it did in the rotated space."""
        # Two calls gather the gradients of all stacks, where one for each would keep a GPU waiting.
        gradients = [_matrices(_gradient(weight)) for stack in self.stacks for weight in stack.weights]
        torch._foreach_copy_([slot for stack in self.stacks for slot in stack.slots], gradients)
        torch._foreach_copy_(
            [stack.precise for stack in self.stacks], [stack.gradient for stack in self.stacks]
        )
        for stack in self.stacks:
            stack.take_gradient()
        torch._foreach_zero_(self.rotated)
        adam.step()
        matrices = [matrix for stack in self.stacks for matrix in stack.matrices]
        torch._foreach_mul_(matrices, torch.rsub(rate, 1, alpha=self.weight_decay))
        torch._foreach_add_(matrices, [change for stack in self.stacks for change in stack.changes()])

    @torch.no_grad()
    def refresh(self, adam: torch.optim.Optimizer, step: int) -> None:
        """After the step of this number, update the bases if that is due."""
        if step % REFRESH == 1:
            for stack in self.stacks:
                moments = adam.state[stack.rotated]
                stack.refresh(moments["exp_avg"], moments["exp_avg_sq"])


class _Stack:
    """Matrices of one shape, which are rotated together. Side 1 is their rows, and side 2 their columns."""

    def __init__(self, weights: list[Tensor]) -> None:
        self.weights = weights
        self.matrices = [_matrices(weight.detach()) for weight in weights]
        self.rotated = torch.zeros_like(torch.cat(self.matrices))
        self.lengths = [len(matrix) for matrix in self.matrices]
        self.gradient = torch.zeros_like(self.rotated)
        self.slots = self.gradient.split(self.lengths)  # one for each weight
        self.precise = self.gradient.double()
        count = len(self.rotated)
        sides = {
            side: self.rotated.shape[side] for side in (1, 2) if 1 < self.rotated.shape[side] <= MAX_SIDE
        }
        # In float32, their rounding would choose the axes of all small eigenvalues.
        self.covariances = {
            side: self.rotated.new_zeros(count, size, size, dtype=torch.float64)
            for side, size in sides.items()
        }
        self.bases = {side: self.rotated.new_ones(count, size).diag_embed() for side, size in sides.items()}

    def take_gradient(self) -> None:
        """From `gradient` and its `precise` copy, give `rotated` its gradient and update the covariances."""
        self.rotated.grad = self._rotate(self.gradient).contiguous()
        for side, covariance in self.covariances.items():
            rows = self.precise if side == 1 else self.precise.mT
            covariance.baddbmm_(rows, rows.mT, beta=BETAS[1], alpha=1 - BETAS[1])

    def changes(self) -> tuple[Tensor, ...]:
        """Adam's step, rotated back, for each weight."""
        return self._rotate(self.rotated, back=True).split(self.lengths)

    def refresh(self, mean: Tensor, square: Tensor) -> None:
        """One step of the power method, with the axes kept in the order of their eigenvalues."""
        unrotated_mean = self._rotate(mean, back=True)
        for side, basis in self.bases.items():
            image = self.covariances[side] @ basis.double()
            values = (basis * image).sum(dim=1, keepdim=True)
            usual = values.mean(dim=2, keepdim=True) + 1e-30
            order = values.argsort(dim=2, descending=True, stable=True)
            basis.copy_(torch.linalg.qr((image / usual + SHIFT * basis).take_along_dim(order, dim=2)).Q)
            square.copy_(square.take_along_dim(order.mT if side == 1 else order, dim=side))
        square.clamp_(min=FLOOR * square.mean(dim=(1, 2), keepdim=True))
        mean.copy_(self._rotate(unrotated_mean))

    def _rotate(self, matrices: Tensor, back: bool = False) -> Tensor:
        for side, basis in self.bases.items():
            basis = basis.mT if back else basis
            matrices = basis.mT.bmm(matrices) if side == 1 else matrices.bmm(basis)
        return matrices


def _gradient(weight: Tensor) -> Tensor:
    return torch.zeros_like(weight) if weight.grad is None else weight.grad


def _matrices(weight: Tensor) -> Tensor:
    """(matrices, rows, columns): one, or one for each member of a packed layer."""
    return weight if weight.dim() == 3 else weight[None]
