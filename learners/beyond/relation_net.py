"""Message passing between all objects of a task."""

from typing import ClassVar, Literal

import torch
from torch import Tensor, nn

from choicebench.learners import (
    Categorical,
    Integer,
    NeuralLearner,
    Real,
    by_rows,
    masked_mean,
    mlp,
    pair_mask,
    tunable,
)
from choicebench.learners.neural.masks import is_unpadded

FAR = 1e9  # keeps absent senders out of a maximum
NEAR = 1e-3  # below this distance, the direction between two objects fades out
RAW_SCALE = 0.1  # a task's position is the easiest thing to memorise, so it is learned more slowly


class RelationNet(NeuralLearner):
    """Scores the objects after rounds in which each hears from all the others."""

    version = 3
    pairwise: ClassVar[bool] = True
    uses_context = True

    rounds: int = tunable(2, Integer(1, 3))
    units: int = tunable(32, Integer(16, 64, log=True))
    metric_dimensions: int = 7  # of the space in which distance and direction are measured; 0 for neither
    learning_rate: float = tunable(0.01, Real(0.003, 0.03, log=True))
    weight_decay: float = tunable(0.03, Real(0.005, 0.3, log=True))
    optimizer: Literal["adamw", "soap", "sgd"] = tunable("soap", Categorical("soap", "adamw"))
    score_penalty: float = 1e-4  # nothing else in this deep network holds the level of its scores
    steps: int = 2000

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_at_least(1, "rounds", "units")
        self.require_at_least(0, "metric_dimensions")

    def build(self, n_features: int) -> nn.Module:
        """An encoder, the rounds, and a network that scores."""
        rounds = [_Round(n_features, self.units, self.metric_dimensions) for _ in range(self.rounds)]
        return nn.ModuleDict(
            {
                "encode": mlp(2 * n_features, [self.units], self.units),
                "rounds": nn.ModuleList(rounds),
                "score": mlp(self.units, [self.units], 1),
            }
        )

    def utilities(self, x: Tensor, mask: Tensor) -> Tensor:
        """States start from each object and its offset from the task's mean."""
        centred = x - masked_mean(x, mask, keepdim=True)
        state = self.network_.encode(torch.cat([RAW_SCALE * x, centred], dim=-1))
        for exchange in self.network_.rounds:
            state = exchange(centred, state, mask)
        return self.network_.score(state).squeeze(-1)

    def work(self, tasks: int, objects: float) -> float:
        """Two rounds cost about as much as a network on pairs."""
        return super().work(tasks, objects) * self.rounds / 2


class _Round(nn.Module):
    """Each object updates its state by the mean and the maximum of the messages from the others."""

    def __init__(self, features: int, units: int, metric_dimensions: int) -> None:
        super().__init__()
        self.difference = nn.Linear(features, units, bias=False)
        self.ends = nn.Linear(units, 2 * units)
        self.measures = metric_dimensions > 0
        if self.measures:
            self.metric = nn.Linear(features, metric_dimensions, bias=False)
            nn.init.orthogonal_(self.metric.weight)  # start from the ordinary distance
            self.geometry = nn.Linear(metric_dimensions + 1, units, bias=False)
        self.message = nn.Linear(units, units)
        self.update = mlp(3 * units, [units], units)

    def forward(self, x: Tensor, state: Tensor, mask: Tensor) -> Tensor:
        # The first layer on (x_i - x_j, h_i, h_j) is a term for the receiver i plus one for the sender j.
        receiver, sender = self.ends(state).chunk(2, dim=-1)
        place = self.difference(x)
        receiver, sender = receiver + place, sender - place
        points = self.metric(x) if self.measures else None

        def heard(rows: slice) -> Tensor:
            hidden = receiver[:, rows, None] + sender[:, None]
            if points is not None:
                hidden += self.geometry(_polar(points[:, rows, None] - points[:, None]))
            return _pool(self.message(hidden.relu_()), mask, rows)

        return state + self.update(torch.cat([state, by_rows(heard, mask)], dim=-1))


def _polar(gaps: Tensor) -> Tensor:
    """Each gap's direction and length, which ordinary layers can only approximate."""
    square = (gaps * gaps).sum(dim=-1, keepdim=True) + NEAR**2
    return torch.cat([gaps, square], dim=-1) * square.rsqrt()


def _pool(messages: Tensor, mask: Tensor, rows: slice) -> Tensor:
    """The mean beside the maximum of (tasks, rows, senders, units) over the senders; 0 if there is none."""
    pairs = pair_mask(mask, rows)[..., None]
    largest = messages.where(pairs, -FAR).amax(dim=2)
    if is_unpadded(mask) and mask.shape[1] > 1:  # then every object has as many senders
        shares = pairs / (mask.shape[1] - 1)
    else:
        senders = pairs.sum(dim=2, keepdim=True)
        shares, largest = pairs / senders.clamp(min=1), largest * (senders[:, :, 0] > 0)
    return torch.cat([(messages * shares).sum(dim=2), largest], dim=-1)
