"""The bag of networks, and how its size and training follow from the data."""

import math
from typing import ClassVar, Literal, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from choicebench.datasets import ChoiceData, InputError
from choicebench.learners import Categorical, Real, tunable
from choicebench.learners.choice_net.constants import recurring_alternatives, with_indicators
from choicebench.learners.choice_net.rivals import Rivals
from choicebench.learners.neural.mixtures import mixed_sigmoid, mixed_softmax
from choicebench.learners.neural.packed import PackedLearner, PackedLinear

CLIP = 3.0  # features level off towards so many standard deviations
COVARIATE_SCALE = 0.3  # covariates identify people, who are easy to memorise, so they are learned more slowly
TASTE_DIMENSIONS = 4
LARGE = 20_000  # tasks, from which the networks are wider
BATCH_OBJECTS = (160, 1024)  # the fewest and the most in a member's batch...
BATCHES = 80  # ...and between these, so many batches make an epoch
EPOCHS = 12  # more if that makes fewer than `steps`...
MAX_STEPS = 2500  # ...and fewer if it makes more than this


class ChoiceNet(PackedLearner):
    """A bag of small networks for noisy tables. Each leaves out one fold of the tasks."""

    version = 1
    takes_covariates: ClassVar[bool] = True

    context: bool = True  # without it, the twin: a utility of each object alone
    tastes: int = 0  # mix the choice probabilities of so many tastes; 0 for one utility
    constants: bool = False  # whether the objects' ids are features too, if they are few and recur
    units: int | None = tunable(None, Categorical(None, 16, 48, 96))  # by default 32, or 64 for large data
    dropout: float = tunable(0.1, Real(0.0, 0.4))
    learning_rate: float = tunable(0.02, Real(0.003, 0.03, log=True))
    weight_decay: float = tunable(0.1, Real(0.01, 2.0, log=True))
    steps: int = 700  # at least, within `max_epochs`
    patience: int | Literal["auto"] | None = 4
    clip_norm: float | None = None  # which would tie the members together
    bin_channels: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_at_least(0, "tastes")
        self.require_at_least(1, "units")
        if not 0 <= self.dropout < 1:
            raise InputError(f"`dropout` must be at least 0 and below 1, not {self.dropout}.")
        self.mean_size_ = 3.0  # of the training tasks, once they are known

    @property
    def uses_context(self) -> bool:
        """With varying tastes too, a third object can change the odds of two others."""
        return self.context or self.tastes > 0

    def budget(self, tasks: int) -> tuple[int, int]:
        """The epochs and the batch size. A batch is measured in objects, as its cost is."""
        objects = np.clip(tasks * self.mean_size_ / BATCHES, *BATCH_OBJECTS)
        batch_size = self.batch_size or math.ceil(objects / self.mean_size_)
        per_epoch = math.ceil(tasks / batch_size)
        steps = max(self.steps, min(EPOCHS * per_epoch, MAX_STEPS))
        return self.epochs or min(math.ceil(steps / per_epoch), self.max_epochs), batch_size

    def fit(self, data: ChoiceData, validation: ChoiceData | None = None) -> Self:
        """Size the networks by the data, and train them."""
        self.mean_size_ = float(data.sizes.clip(max=self.max_objects).mean())
        self.units_ = self.units or (64 if len(data) >= LARGE else 32)
        self.alternatives_ = recurring_alternatives(data) if self.constants else []
        return super().fit(with_indicators(data, self.alternatives_))

    def build(self, n_features: int) -> nn.Module:
        """The twins start from the same weights, and draw the same dropout masks."""
        members, units, own = self.members, self.units_, n_features - self.n_covariates
        outputs = 1 + TASTE_DIMENSIONS if self.tastes else 1
        network = nn.ModuleDict(
            {
                "own": PackedLinear(members, own, units),
                "covariates": PackedLinear(members, self.n_covariates, units, bias=False),
                "hidden": PackedLinear(members, units, units),
            }
        )
        with torch.random.fork_rng(devices=[]):
            network["linear"] = linear = PackedLinear(members, own, outputs, bias=False)
            network["head"] = head = PackedLinear(members, units, outputs)
            # Utilities start at zero. Tastes must not, or nothing would ever part them.
            nn.init.zeros_(linear.weight[:, 0])
            nn.init.zeros_(head.weight)
            if self.tastes:
                network["tastes"] = tastes = PackedLinear(members, TASTE_DIMENSIONS, self.tastes, bias=False)
                nn.init.normal_(tastes.weight, std=0.5)
            if self.context:
                network["rivals"] = Rivals(members, own, units)
        return network

    def utilities(self, x: Tensor, mask: Tensor) -> Tensor:
        """A linear utility, plus two hidden layers. Context enters the second."""
        network = self.network_
        own, covariates = self.split_covariates(x * (1 + (x / CLIP).square()).rsqrt(), mask)
        first = network.own(own)
        if self.n_covariates:
            first = first + network.covariates(COVARIATE_SCALE * self._dropped(covariates))
        state = self._dropped(functional.silu(first))
        second = network.hidden(state)
        if self.context:
            second = second + network.rivals(own, state, mask)
        outputs = network.linear(own) + network.head(functional.silu(second))
        if not self.tastes:
            return outputs.squeeze(-1)
        by_taste = outputs[..., :1] + network.tastes(outputs[..., 1:])
        return mixed_softmax(by_taste, mask) if self.setting_ == "singleton" else mixed_sigmoid(by_taste)

    def predict_scores(self, data: ChoiceData) -> np.ndarray:
        """(entries,) the members' mean logit. A mean of probabilities would bring in context."""
        return self.member_scores(with_indicators(data, self.alternatives_)).mean(axis=0)

    def _dropped(self, values: Tensor) -> Tensor:
        """Dropout with one mask for a whole task. Other masks would add noise to the gaps between its objects."""
        if not self.network_.training:
            return values
        return values * functional.dropout(torch.ones_like(values[:, :1]), self.dropout)
