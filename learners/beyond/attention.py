"""Self-attention over the objects of a task, as in the Set Transformer (Lee et al., 2019)."""

from typing import ClassVar, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional

from choicebench.learners import (
    Categorical,
    Integer,
    NeuralLearner,
    Real,
    by_rows,
    masked_mean,
    mlp,
    tunable,
)
from choicebench.learners.neural.masks import is_unpadded


class SetAttention(NeuralLearner):
    """Scores the objects after blocks of self-attention, without positions."""

    version = 2
    pairwise: ClassVar[bool] = True
    uses_context = True

    blocks: int = tunable(2, Integer(1, 4))
    heads: int = 4
    head_units: int = tunable(12, Integer(4, 32, log=True))
    learning_rate: float = tunable(0.005, Real(0.001, 0.02, log=True))
    weight_decay: float = tunable(0.05, Real(0.003, 1.0, log=True))
    optimizer: Literal["adamw", "soap", "sgd"] = tunable("soap", Categorical("soap", "adamw"))
    steps: int = 2500

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_at_least(1, "blocks", "heads", "head_units")

    def build(self, n_features: int) -> nn.Module:
        """An encoder, the blocks, and a network that scores."""
        units = self.heads * self.head_units
        return nn.ModuleDict(
            {
                "encode": mlp(2 * n_features, [units], units),
                "blocks": nn.ModuleList(_Block(units, self.heads) for _ in range(self.blocks)),
                "score": mlp(units, [units], 1),
            }
        )

    def utilities(self, x: Tensor, mask: Tensor) -> Tensor:
        """States start from each object and its offset from the task's mean."""
        state = self.network_.encode(torch.cat([x, x - masked_mean(x, mask, keepdim=True)], dim=-1))
        for block in self.network_.blocks:
            state = block(state, mask)
        return self.network_.score(state).squeeze(-1)

    def work(self, tasks: int, objects: float) -> float:
        """A pair costs a block about a quarter of what it costs a network on pairs."""
        return super().work(tasks, objects) * self.blocks / 4


class _Block(nn.Module):
    """A transformer block that normalises before each residual branch."""

    def __init__(self, units: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Sequential(nn.LayerNorm(units), nn.Linear(units, 3 * units))
        self.merge = nn.Linear(units, units)
        self.update = nn.Sequential(nn.LayerNorm(units), mlp(units, [2 * units], units))

    def forward(self, state: Tensor, mask: Tensor) -> Tensor:
        # Each is (tasks, heads, objects, units per head).
        projected = self.project(state).unflatten(-1, (3, self.heads, -1))
        query, key, value = projected.permute(2, 0, 3, 1, 4).contiguous()  # one copy in place of three
        present = None if is_unpadded(mask) else mask[:, None, None]  # a needless mask bars the fused kernels

        def attended(rows: slice) -> Tensor:
            heads = functional.scaled_dot_product_attention(query[:, :, rows], key, value, present)
            return heads.transpose(1, 2).flatten(2)

        state = state + self.merge(by_rows(attended, mask))
        return state + self.update(state)
