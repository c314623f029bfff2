"""A Pareto embedding that is fitted by likelihood."""

import math
from typing import ClassVar, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from choicebench.datasets import ChoiceData
from choicebench.datasets.data import Setting
from choicebench.learners import (
    Categorical,
    Integer,
    NeuralLearner,
    Real,
    by_rows,
    mlp,
    pair_mask,
    tunable,
)
from choicebench.learners.neural.embeddings import BinsBySize

LEAST = 1e-20  # the distance of any probability from 1, which keeps the gradients finite
FIRST_DOMINANCE = 0.06  # how likely a rival is to dominate before training, whatever the dimensions
BLOCK_DIMENSIONS = 8  # with more, fewer pairs are compared at a time


class DominanceNet(NeuralLearner):
    """Gives each object several utilities, and chooses those that probably no other object dominates."""

    version = 4
    settings: ClassVar[tuple[Setting, ...]] = ("subset",)
    uses_context = True  # the utilities have none, but dominance does
    # Labels without noise can fix fine bins, and an objective with 60 ripples needs them.
    bins_by_size: ClassVar[BinsBySize] = BinsBySize(objects_per_bin=128, most=512)

    layers: int = tunable(3, Integer(1, 4))
    units: int = tunable(64, Integer(32, 128, log=True))
    dimensions: int = tunable(12, Integer(2, 16))
    bins: int | None = tunable(None, Categorical(None, 0, 32, 256))
    learning_rate: float = tunable(0.006, Real(0.002, 0.03, log=True))
    weight_decay: float = tunable(0.1, Real(0.001, 0.3, log=True))
    optimizer: Literal["adamw", "soap", "sgd"] = "soap"
    max_epochs: int = 20

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_at_least(0, "layers")
        self.require_at_least(1, "units", "dimensions")

    def build(self, n_features: int) -> nn.Module:
        """One MLP with an output for each utility, and their sharpness and slack."""
        network = nn.ModuleDict({"utilities": mlp(n_features, [self.units] * self.layers, self.dimensions)})
        network.log_sharpness = nn.Parameter(torch.zeros(self.dimensions))
        # Without slack, objects that tie in a utility could be explained only by ever sharper noise.
        # From 0, it would start sure that every object is chosen, which a short fit does not unlearn.
        each = torch.full((self.dimensions,), FIRST_DOMINANCE ** (1 / self.dimensions))
        network.slack = nn.Parameter(each.logit())
        return network

    def embed(self, x: Tensor, mask: Tensor) -> Tensor:
        """(tasks, objects, dimensions) utilities times their sharpness; larger is better."""
        return self.network_.utilities(x) * self.network_.log_sharpness.exp()

    def utilities(self, x: Tensor, mask: Tensor) -> Tensor:
        """The log-odds that no other object dominates."""
        return undominated_logits(self.embed(x, mask), self.network_.slack, mask)

    def embeddings(self, data: ChoiceData) -> np.ndarray:
        """(entries, dimensions) the learned utilities."""
        return self.evaluate(self.embed, data)

    def work(self, tasks: int, objects: float) -> float:
        """The network runs once per object, and a pair costs a small share of that."""
        return super().work(tasks, objects) * (2 + min(objects, self.max_objects) / 20)


def undominated_logits(z: Tensor, slack: Tensor, mask: Tensor) -> Tensor:
    """(tasks, objects) the log-odds that no other object dominates.

    Independently of the others, j dominates i with probability prod_k sigmoid(z_jk - z_ik + slack_k).
    """
    own = z.permute(2, 1, 0).contiguous()  # tasks last: the longest axis vectorises best
    rival = own + slack[:, None, None]

    def log_undominated(rows: slice) -> Tensor:
        log_dominates = functional.logsigmoid(rival[:, None] - own[:, rows, None]).sum(dim=0)  # [i, j, task]
        # log(1 - p) by way of the odds, which is accurate at both ends.
        log_spares = functional.logsigmoid(functional.hardtanh(-log_dominates, LEAST, 60).expm1().log())
        return (log_spares * pair_mask(mask, rows).permute(1, 2, 0)).sum(dim=1).T

    log_chosen = by_rows(log_undominated, mask, pair_cost=math.ceil(len(slack) / BLOCK_DIMENSIONS))
    return log_chosen - (-functional.hardtanh(log_chosen, -60, -LEAST).expm1()).log()
