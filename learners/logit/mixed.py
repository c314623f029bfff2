"""The mixed logit: tastes vary, among a few kinds or normally."""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
from scipy import sparse
from scipy.special import log_softmax

from choicebench.datasets.data import ChoiceData
from choicebench.datasets.errors import InputError, unknown
from choicebench.datasets.splits import derive_seed, stream, units
from choicebench.learners.logit.base import RestartingLogit, scattered
from choicebench.learners.logit.estimator import MAX_DIFFERENCED, Specification
from choicebench.learners.logit.inference import Curvature
from choicebench.learners.logit.optimise import Block, Likelihood, Parameters
from choicebench.learners.logit.tasks import BLOCK, Tasks, log_sum_exp
from choicebench.learners.model import MAX_COPIES
from choicebench.learners.space import Integer, tunable

REHEARSAL_DRAWS = 64  # with which starts are compared, if there are many more


class MixedLogit(RestartingLogit):
    """The thesis's equal mixture of `components` logits or, with `random`, normal coefficients."""

    version = 2

    components: int = tunable(4, Integer(1, 8))
    random: list[str] | Literal["all"] | None = None  # the coefficients that are normal
    per: Literal["task", "person"] = "task"  # a person, one of the data's groups, keeps one taste throughout
    draws: int = 1024

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require_at_least(1, "components", "draws")
        if self.random not in (None, "all") and (isinstance(self.random, str) or not self.random):
            raise InputError(
                f"`random` must be 'all' or a list of features, such as [cost], not {self.random!r}."
            )

    def predict_scores(self, data: ChoiceData) -> np.ndarray:
        """The log probability for someone new: a person's other choices are not consulted."""
        design = self.design_
        if self.random is None:
            terms, tastes = design.utilities(data, self.parameters_[0]), np.eye(self.components)
        else:
            means, deviations = np.split(self.parameters_[0], [design.width])
            axes = np.zeros((len(deviations), design.width))
            axes[np.arange(len(axes)), self.random_] = deviations
            terms = design.project(data, np.vstack([means, axes]))
            terms[0] += design.offsets(data)
            tastes = np.column_stack([np.ones(self.draws), self.draws_])
        scores = np.empty(data.n_entries)
        for _, entries in data.by_size(BLOCK // max(tastes.shape)):
            members = data.members[entries.T]
            utilities = np.tensordot(tastes, terms.take(members, axis=1), axes=1)
            scores[entries.T] = log_sum_exp(log_softmax(utilities, axis=1), axis=0) - np.log(len(tastes))
        return scores

    def work(self, tasks: int, objects: float) -> float:
        """Grows with the components or draws."""
        return tasks * objects * (5 * self.components if self.random is None else self.draws / 2)

    @property
    def _observation(self) -> str:
        return self.per

    def _fit(self, data: ChoiceData) -> None:
        tasks = self._tasks(_by_person(data) if self.per == "person" else data)
        owner = tasks.unit if self.per == "person" else np.arange(len(data))  # of each task's taste
        common = self._multinomial(tasks)
        if self.random is None:
            self._estimate(tasks, self._best_start(tasks, partial(self._finite, tasks, owner, common)))
        else:
            self._estimate(tasks, self._normal(tasks, owner, common))

    def _finite(self, tasks: Tasks, owner: np.ndarray, common: Block, seed: int) -> Specification:
        data, importance = tasks.data, tasks.importance_of(owner)
        owner_of_entry = owner.repeat(data.sizes)

        def likelihood(parameters: Parameters, by_unit: bool) -> tuple[float, Parameters]:
            probabilities, chosen = tasks.probabilities(tasks.utilities(parameters[0]))
            joint = np.array([np.bincount(owner, row) for row in chosen])
            total = log_sum_exp(joint, axis=0)
            slopes = (data.labels - probabilities) * np.exp(joint - total).take(owner_of_entry, axis=1)
            return importance @ (total - np.log(self.components)), [tasks.pull(slopes, by_unit)]

        def report(parameters: Parameters) -> dict[str, float]:
            own: dict[str, float] = {}
            for number, weights in enumerate(parameters[0], 1):
                values = self._in_units(weights)
                own |= {f"{name} in component {number}": values[name] for name in self.columns_}
            return self._in_units(parameters[0].mean(axis=0), own)

        start = common.start + scattered(tasks, common, self.components, seed) / 2
        return Specification(likelihood, [replace(common, start=start)], report)

    def _normal(self, tasks: Tasks, owner: np.ndarray, common: Block) -> Specification:
        from choicebench.learners.logit.simulation import Simulation, normal_draws  # imports torch

        dense = self.columns_[: tasks.n_dense]
        names = dense if self.random == "all" else list(dict.fromkeys(self.random or ()))
        if missing := [name for name in names if name not in dense]:
            raise unknown("feature in `random`:", missing[0], dense)
        self.random_ = [column for column in map(dense.index, names) if self.varies_[column]]
        count = len(self.random_)
        draws = normal_draws((owner.max() + 1, count, self.draws), derive_seed(self.seed, "draws"))
        self.draws_ = draws[0].T.copy()

        def report(parameters: Parameters) -> dict[str, float]:
            means, spreads = np.split(parameters[0], [tasks.width])
            deviations = dict.fromkeys((f"sd {name}" for name in names), np.nan)
            for column, deviation in zip(self.random_, spreads, strict=True):
                deviations[f"sd {dense[column]}"] = abs(deviation) / self.design_.scale[column]
            return self._in_units(means, deviations)

        few = draws[..., :REHEARSAL_DRAWS] if self.draws >= 8 * REHEARSAL_DRAWS else draws
        rehearsal = Simulation(tasks, owner, self.random_, few).likelihood
        of_spreads = sparse.coo_array(np.eye(count) / np.sqrt(len(tasks.data)))
        basis = sparse.block_diag([common.basis, of_spreads], format="csr")
        prior = None if common.prior is None else np.append(common.prior, np.zeros(count))

        def rehearsed(seed: int) -> Specification:
            start = np.append(common.start, stream(seed, "start").uniform(0.2, 1.5, count))
            return Specification(rehearsal, [Block(start, basis, prior=prior)], report)

        model = self._best_start(tasks, rehearsed)
        if few is draws:
            return model
        block = self._whitened(tasks, rehearsal, model.blocks[0])
        return Specification(Simulation(tasks, owner, self.random_, draws).likelihood, [block], report)

    def _whitened(self, tasks: Tasks, likelihood: Likelihood, block: Block) -> Block:
        """The curvature at the maximum for a few draws leaves only a few steps for all the draws."""
        problem = self._problem(tasks, likelihood, [block])
        if problem.lasso or len(problem.start) > MAX_DIFFERENCED:
            return block
        root = Curvature(problem, problem.start).root
        return replace(block, basis=block.basis @ root) if root.shape[1] == len(root) else block


def _by_person(data: ChoiceData) -> ChoiceData:
    """The tasks with one weight for each person. Where a person's weights differ, they count copies of tasks."""
    if data.groups is None:
        raise InputError("`per: person` needs to know the persons. Name their column with `group`.")
    weights, person = data.task_weights, units(data)
    if np.allclose(weights, (np.bincount(person, weights) / np.bincount(person))[person], rtol=1e-6, atol=0):
        return data
    if (weights != weights.round()).any() or weights.mean() > MAX_COPIES:
        raise InputError(
            "`per: person` needs the same weight for all tasks of a person, or small whole numbers that count "
            "repeated tasks. Give each person one weight, or use `per: task`."
        )
    return replace(data.take(np.arange(len(data)).repeat(weights.astype(int))), weights=None)
