"""The base of all networks. A subclass writes `build` and `utilities`; `training.py` has the loop."""

import math
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, ClassVar, Literal, Self

import numpy as np
import torch
from torch import Tensor, nn

from choicebench.datasets.data import ChoiceData
from choicebench.datasets.errors import InputError
from choicebench.learners.base import Learner
from choicebench.learners.neural import devices, losses
from choicebench.learners.neural.batching import Batch, DeviceTasks, Lanes
from choicebench.learners.neural.cutting import Cut
from choicebench.learners.neural.embeddings import MAX_BINS, BinsBySize
from choicebench.learners.neural.inputs import Inputs
from choicebench.learners.neural.layers import CovariateSplit
from choicebench.learners.neural.masks import masked_mean
from choicebench.learners.neural.training import train
from choicebench.learners.space import Real, tunable

ROWS_PER_STEP = 2000  # a step's fixed cost, in objects or pairs
AVERAGING, PATIENCE = 0.15, 8  # people's choices are noisy, and overfitted within a few epochs
ASSEMBLED = ("embedding_", "network_", "split_")  # built anew when a model is loaded

OfTasks = Callable[[Tensor, Tensor], Tensor]  # takes `x` and `mask`


class NeuralLearner(Learner):
    """A network. Scaling, both settings, training, early stopping and devices are inherited."""

    version = 4
    uses_gpu: ClassVar[bool] = True
    takes_weights: ClassVar[bool] = True
    takes_levels: ClassVar[bool] = True
    takes_covariates: ClassVar[bool] = False  # whether to look for the features that `split_covariates` parts
    pairwise: ClassVar[bool] = False  # whether the work grows with the square of the task size
    bins_by_size: ClassVar[BinsBySize] = BinsBySize(objects_per_bin=256, most=128)

    learning_rate: float = tunable(0.01, Real(3e-4, 0.05, log=True))
    weight_decay: float = tunable(0.01, Real(1e-4, 1.0, log=True))  # decoupled; not for SGD
    epochs: int | None = None  # by default enough for `steps`, but between 4 and `max_epochs`
    steps: int = 4000
    max_epochs: int = 40
    effort: float = 1.0  # the share of those epochs to train for; the search screens trials with less
    batch_size: int | None = None  # tasks; by default between 16 and 128, by the size of the data
    optimizer: Literal["adamw", "soap", "sgd"] = "adamw"
    momentum: float = 0.9  # Nesterov's, for SGD
    schedule: Literal["one-cycle", "step", "constant"] = "one-cycle"
    drop: float = 0.1  # the step schedule multiplies the rate by this...
    drop_period: int = 100  # ...every so many epochs
    penalty: float = 0.0  # times the sum of squared weights
    score_penalty: float = 0.0  # times the square of a task's mean score; for singleton choice
    clip_norm: float | None = 1.0
    singleton_loss: Literal["cross-entropy", "hinge"] = "cross-entropy"
    keep: Literal["best", "last"] = "best"  # which epoch's weights
    averaging: float | Literal["auto"] = "auto"  # use the weights' mean over this share of the steps so far
    patience: int | Literal["auto"] | None = "auto"  # stop after this many validations without a new best
    validate_every: int | None = None  # steps; by default after each epoch
    max_objects: int = 128  # each epoch trains on a random part of larger tasks
    bins: int | None = 0  # of the piecewise-linear feature embedding: 0 for none, None by the data's size
    bin_channels: int = 2
    level_units: int = 8  # learned features for a category of many levels, such as the item
    device: str = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_at_least(1, "epochs", "steps", "batch_size", "drop_period", "validate_every")
        self.require_at_least(0, "learning_rate", "weight_decay", "momentum", "penalty", "bins", "effort")
        self.require_at_least(0, "score_penalty")
        if self.averaging != "auto":
            self.require_at_least(0, "averaging")
        if self.patience != "auto":
            self.require_at_least(1, "patience")
        self.require_at_least(2, "max_objects")
        self.require_at_least(1, "bin_channels", "level_units", "max_epochs")
        if self.bins and not 2 <= self.bins <= MAX_BINS:
            raise InputError(f"`bins` must be 0 or between 2 and {MAX_BINS}, not {self.bins}.")

    def build(self, n_features: int) -> nn.Module:
        """The network, which becomes `self.network_`.

        Args:
            n_features: The last axis of the `x` that `utilities` will get.
        """
        raise NotImplementedError(f"{type(self).__name__} must define build(self, n_features).")

    def utilities(self, x: Tensor, mask: Tensor) -> Tensor:
        """(tasks, objects) a score for each object. Those of the padding are ignored.

        Args:
            x: (tasks, objects, features), standardised, with any learned embeddings appended.
            mask: (tasks, objects), false at padding.
        """
        raise NotImplementedError(f"{type(self).__name__} must define utilities(self, x, mask).")

    def loss(self, x: Tensor, mask: Tensor, chosen: Tensor) -> Tensor:
        """(tasks,) what training minimises. The training loop applies the tasks' weights.

        Args:
            x: As for `utilities`.
            mask: As for `utilities`.
            chosen: (tasks, objects), true for the chosen objects.
        """
        scores = self.checked_utilities(x, mask)
        if self.setting_ == "subset":
            return losses.binary_cross_entropy(scores, mask, chosen)
        loss = losses.categorical_hinge if self.singleton_loss == "hinge" else losses.softmax_cross_entropy
        if not self.score_penalty:
            return loss(scores, mask, chosen)
        # A singleton loss ignores the level of a task's scores. It can drift until rounding swamps their gaps.
        level = masked_mean(scores, mask)
        return loss(scores, mask, chosen).addcmul(level, level, value=self.score_penalty)

    def training_tasks(self, data: ChoiceData, rng: np.random.Generator) -> ChoiceData:
        """The tasks to take gradient steps on.

        Args:
            data: The training tasks.
            rng: For any random choice.
        """
        return data

    @property
    def n_covariates(self) -> int:
        """For `build`, with `takes_covariates`: how many features are constant within every training task."""
        return len(self.split_.shared)

    def split_covariates(self, x: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The objects' own features, (tasks, objects, others), and the covariates, (tasks, 1, `n_covariates`)."""
        return self.split_(x, mask)

    @property
    def passes(self) -> int:
        """How often each object, or pair, goes through the layers."""
        return 1

    @property
    def probabilistic(self) -> bool:
        """True for the inherited cross-entropy. The scores of any other loss get calibrated."""
        usual_loss = type(self).loss is NeuralLearner.loss
        return usual_loss and (self.setting_ == "subset" or self.singleton_loss == "cross-entropy")

    def budget(self, tasks: int) -> tuple[int, int]:
        """The epochs and the batch size for this many training tasks."""
        batch_size = self.batch_size or min(max(tasks // 128, 16), 128)
        enough = round(self.steps / math.ceil(tasks / batch_size))
        return self.epochs or min(max(enough, 4), self.max_epochs), batch_size

    def work(self, tasks: int, objects: float) -> float:
        """The objects or pairs that go through the layers, and a fixed cost for each step."""
        rows = self.n_members * self.passes * min(objects, self.max_objects) ** (2 if self.pairwise else 1)
        epochs, batch_size = self.budget(tasks)
        return epochs * (tasks * rows + math.ceil(tasks / batch_size) * ROWS_PER_STEP)

    def fit(self, data: ChoiceData, validation: ChoiceData | None = None) -> Self:
        """Train on `data`, and keep the weights that do best on `validation`."""
        if validation is None:
            data, validation = self.hold_out(data)
        watched = validation is not data or self.keep == "best"
        self._train(data, validation if watched else None)
        return self

    def predict_scores(self, data: ChoiceData) -> np.ndarray:
        """(entries,) the utilities."""
        return self.evaluate(self.checked_utilities, data)

    def evaluate(self, function: OfTasks, data: ChoiceData) -> np.ndarray:
        """(entries, ...) the values of `function(x, mask)`, which gives (tasks, objects, ...)."""
        return self.evaluate_members(function, data)[0]

    def evaluate_members(self, function: OfTasks, data: ChoiceData) -> np.ndarray:
        """(members, entries, ...) as `evaluate`, for each member."""
        with devices.borrowed(devices.chosen(self.device)):
            source = self.on_device(data)
            return self._per_entry(function, source, source.whole([np.arange(len(data))] * self.n_members))

    def details(self) -> dict[str, Any]:
        """The number of weights, and the step after which they were kept."""
        weights = sum(parameter.numel() for parameter in self.modules().parameters())
        return {"parameters": weights, "best_step": self.best_step_}

    def learning_curve(self) -> list[dict[str, float]]:
        """`step`, `epoch`, `loss` and `validation` at each validation during the fit."""
        return self.curve_

    def state(self) -> dict[str, Any]:
        """What was learned, with the modules as arrays."""
        state = {name: value for name, value in super().state().items() if name not in ASSEMBLED}
        weights = {name: value.cpu().numpy() for name, value in self.modules().state_dict().items()}
        return state | {"inputs_": asdict(self.inputs_), "weights": weights}

    def load_state(self, state: dict[str, Any]) -> None:
        """Build the modules anew, and give them the stored weights."""
        if "inputs_" not in state:
            state = _upgraded(state)
        super().load_state({name: value for name, value in state.items() if name != "weights"})
        self.inputs_ = Inputs(**state["inputs_"])
        self._assemble()
        self.modules().load_state_dict(
            {name: torch.tensor(value) for name, value in state["weights"].items()}
        )

    # What the training loop calls

    @property
    def n_members(self) -> int:
        """How many networks train side by side."""
        return 1

    @property
    def averaged_share(self) -> float:
        """What `averaging` comes to. The last weights are not averaged unless that is asked for."""
        if self.averaging != "auto":
            return self.averaging
        return AVERAGING if self.keep == "best" else 0

    @property
    def validations_to_wait(self) -> int | None:
        """What `patience` comes to. A training that the user has laid out runs to its end."""
        if self.patience != "auto":
            return self.patience
        is_laid_out = self.epochs or self.validate_every or self.keep == "last"
        return None if is_laid_out else PATIENCE

    def training_lanes(self, data: ChoiceData) -> Lanes:
        """For each member, the positions of the tasks that it trains on."""
        return [np.arange(len(data))]

    def validation_lanes(self, data: ChoiceData) -> Lanes:
        """For each member, the positions of the tasks that it is validated on."""
        return [np.arange(len(data))]

    def modules(self) -> nn.Module:
        """All that has weights."""
        return nn.ModuleDict({"embedding": self.embedding_, "network": self.network_})

    def on_device(self, data: ChoiceData, training: bool = False) -> DeviceTasks:
        """The tasks as tensors where the network is."""
        device = devices.chosen(self.device)
        cut = Cut.of(self.network_, self.split_.features, self.passes, self.pairwise, device, training)
        return DeviceTasks(data, self.inputs_.table(data), device, cut)

    def held_out_scores(self, source: DeviceTasks, batch: Batch) -> np.ndarray:
        """(entries,) the scores of a batch of validation lanes, each by the member whose lane has it."""
        return np.fmax.reduce(self._per_entry(self.checked_utilities, source, batch))  # which passes over NaN

    def checked_utilities(self, x: Tensor, mask: Tensor) -> Tensor:
        """`utilities`, refused if their shape is wrong."""
        scores = self.utilities(x, mask)
        if scores.shape != mask.shape:
            expected, actual = tuple(mask.shape), tuple(scores.shape)
            raise ValueError(f"utilities() must return (tasks, objects) = {expected}, not {actual}.")
        return scores

    def _per_entry(self, function: OfTasks, source: DeviceTasks, batch: Batch) -> np.ndarray:
        self.modules().eval()
        return source.per_entry(lambda piece: function(self.embedding_(piece.x), piece.mask), batch)

    def _train(self, data: ChoiceData, validation: ChoiceData | None) -> None:
        bins = self.bins_by_size if self.bins is None else self.bins
        self.inputs_ = Inputs.of(data, bins, self.takes_covariates)
        device = devices.chosen(self.device)
        with devices.borrowed(device), torch.random.fork_rng([device] if device.type == "cuda" else []):
            torch.manual_seed(self.seed)
            self._assemble()
            self.curve_, self.best_step_ = train(self, data, validation)

    def _assemble(self) -> None:
        device = devices.chosen(self.device)
        self.split_ = CovariateSplit(self.inputs_.is_covariate(self.bin_channels, self.level_units)).to(
            device
        )
        self.embedding_ = self.inputs_.embedding(self.bin_channels, self.level_units, self.n_members)
        self.network_: Any = self.build(self.split_.features)
        self.modules().to(device)


def _upgraded(state: dict[str, Any]) -> dict[str, Any]:
    """A network's state as a model file of format 1 has it."""
    moved = {"mean_": "mean", "scale_": "scale", "embedded_": "curved", "knots_": "knots"}
    weights = dict(state["weights"])
    if "embedding.weights" in weights:
        weights["embedding.curves.weights"] = weights.pop("embedding.weights")
    others = {name: value for name, value in state.items() if name not in moved}
    return others | {"inputs_": {new: state[old] for old, new in moved.items()}, "weights": weights}
