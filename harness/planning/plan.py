"""From a config to its cells."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from choicebench.datasets.base import Generated
from choicebench.datasets.errors import InputError, MissingDataError, unknown
from choicebench.datasets.folds import ALL_TASKS, Folds, FoldSummary
from choicebench.datasets.splits import derive_seed
from choicebench.harness.planning import limits
from choicebench.harness.planning.cells import RESAMPLED, Cell, FoldKey
from choicebench.harness.planning.config import Config
from choicebench.harness.planning.datasets import DatasetSpec, resolve_datasets
from choicebench.harness.planning.entries import about, require_distinct_neighbours
from choicebench.harness.planning.learners import LearnerSpec, resolve_learners
from choicebench.harness.planning.metrics import MetricSpec, resolve_metrics
from choicebench.harness.search.budget import inner_splits_for, screening
from choicebench.harness.store.rows import CellRow
from choicebench.learners.base import Learner
from choicebench.learners.decision import threshold_target
from choicebench.learners.metrics import COUNT_METRICS
from choicebench.learners.plugins.loading import Plugin


@dataclass
class Plan:
    """A config whose entries are resolved and checked."""

    config: Config
    datasets: list[DatasetSpec]
    learners: list[LearnerSpec]
    metrics: dict[str, MetricSpec]
    data_dir: Path | None
    notes: dict[str, None] = field(default_factory=dict)  # for the user, each once
    _folds: dict[tuple[str, int], Folds] = field(default_factory=dict)

    @classmethod
    def of(cls, config: Config, data_dir: Path | None) -> Plan:
        """Raises `InputError` at the first mistake. No data is loaded."""
        if config.threshold_metric not in (None, *COUNT_METRICS):
            raise unknown("`threshold_metric`", config.threshold_metric, COUNT_METRICS)
        cells = len(config.datasets) * len(config.learners) * config.folds
        limits.require_at_most(limits.CELLS, cells, "cells", "Split the config: `report` merges runs.")
        datasets, learners = resolve_datasets(config, data_dir), resolve_learners(config)
        plan = cls(config, datasets, learners, resolve_metrics(config), data_dir)
        require_distinct_neighbours(
            [*plan.plugins_on_workers(), *filter(None, (own.plugin for own in datasets))]
        )
        return plan

    def plugins_on_workers(self) -> list[Plugin]:
        """The code that cells run. A dataset is built beforehand, but for its other `test_sizes`."""
        metrics = [spec.plugin for spec in self.metrics.values() if spec.plugin]
        generators = [spec.plugin for spec in self.datasets if spec.plugin and spec.test_sizes]
        return [*(spec.plugin for spec in self.learners), *metrics, *generators]

    def folds(self, dataset: str, seed: int) -> Folds:
        """Only the dataset asked for last stays in memory."""
        if (dataset, seed) not in self._folds:
            self._folds[dataset, seed] = Folds(self._dataset(dataset).dataset, seed, self.data_dir)
        for key, other in self._folds.items():
            if key[0] != dataset:
                other.release()
        return self._folds[dataset, seed]

    def missing_data(self, datasets: Collection[str]) -> dict[str, str]:
        """The message for each of these datasets whose files are absent. This loads nothing."""
        missing = {}
        for spec in (spec for spec in self.datasets if spec.name in datasets):
            try:
                with about(f"Dataset '{spec.name}'"):
                    spec.require_files(self.data_dir)
            except MissingDataError as error:
                missing[spec.name] = str(error)
        return missing

    def cells(self, datasets: Collection[str]) -> list[Cell]:
        """The cells of these datasets with every learner that supports them."""
        prototypes = [(spec, spec.load()(**spec.params)) for spec in self.learners]
        cells: list[Cell] = []
        for dataset in (spec for spec in self.datasets if spec.name in datasets):
            with about(f"Dataset '{dataset.name}'"):
                for fold in [ALL_TASKS] if self.config.fit_all else range(self.config.folds):
                    summary = self.folds(dataset.name, self.config.seed).summary(fold)
                    cells += self._fold_cells(dataset, fold, summary, prototypes)
                    if summary.is_only_fold:
                        break
        return cells

    def is_current(self, row: CellRow) -> bool:
        """For a stored cell whose files are not at hand: whether it would be planned if they had not changed."""
        dataset = self._dataset(row.dataset)
        if row.shared_search or self._shares_search(dataset) or row.fold >= self.config.folds:
            return False
        summary = FoldSummary(
            fingerprint=row.data_fingerprint,
            setting="singleton" if row.setting == "singleton" else "subset",
            train_tasks=row.train_tasks,
            test_tasks=row.test_tasks,
            is_weighted=RESAMPLED in row.warnings,  # otherwise, weights make no difference to its id
        )
        learners = [(spec, spec.load()(**spec.params)) for spec in self.learners if spec.name == row.learner]
        return any(cell.id == row.cell_id for cell in self._fold_cells(dataset, row.fold, summary, learners))

    def _dataset(self, name: str) -> DatasetSpec:
        return next(spec for spec in self.datasets if spec.name == name)

    def _shares_search(self, dataset: DatasetSpec) -> bool:
        return self.config.search.shared and isinstance(dataset.dataset, Generated)

    def _fold_cells(
        self,
        dataset: DatasetSpec,
        fold: int,
        summary: FoldSummary,
        learners: list[tuple[LearnerSpec, Learner]],
    ) -> Iterator[Cell]:
        config = self.config
        if summary.sample:
            self.notes[f"{dataset.name}: Not the published data ({summary.sample})."] = None
        metrics = {name: spec for name, spec in self.metrics.items() if summary.setting in spec.settings}
        metric = dataset.metric or dataset.dataset.default_metric(summary.setting)
        if metric not in metrics:
            raise unknown(f"{summary.setting} metric", metric, metrics)

        data = search_data = FoldKey(dataset.name, config.seed, fold)
        searched, search = summary, config.search.model_copy(update={"shared": self._shares_search(dataset)})
        if search.shared:
            search_data = replace(data, seed=derive_seed(config.seed, "copy"), fold=0)
            searched = self.folds(dataset.name, search_data.seed).summary(0)

        for spec, learner in learners:
            if summary.setting not in learner.settings:
                self.notes[
                    f"{spec.name} is left out for {summary.setting} data, which it does not support."
                ] = None
                continue
            if learner.pairwise:
                limits.check_pairs(spec.name, summary.largest_task)
            threshold_metric = None
            if summary.setting == "subset" and not learner.fixed_decision:
                own_metric = learner.metric if isinstance(learner.metric, str) else None
                wishes = learner.threshold_metric, config.threshold_metric, own_metric, metric
                threshold_metric = threshold_target(*wishes)
            screens = search.prune and spec.space and spec.trials
            yield Cell(
                dataset=dataset,
                learner=spec,
                data=data,
                summary=summary,
                data_seed=self.folds(dataset.name, config.seed).data_seed(fold),
                search_data=search_data,
                search_fingerprint=searched.fingerprint,
                search=search,
                inner_splits=inner_splits_for(
                    searched.train_tasks, searched.train_units, search.splits, search.validation
                ),
                screening=screening(learner, {*spec.params, *spec.space}) if screens else {},
                metric=metrics[metric],
                metrics=tuple(metrics.values()),
                threshold_metric=threshold_metric,
                keep=tuple(sorted(set(config.keep))),
                time_limit=config.time_limit,
                split_scheme=summary.scheme.words(config.folds),
                resamples=summary.is_weighted and not learner.takes_weights,
                fit_work=learner.work(summary.train_tasks, summary.objects),
            )


def select(kind: str, wanted: Collection[str] | None, names: list[str]) -> list[str]:
    """The names that `--datasets` or `--learners` picks from a config."""
    if isinstance(wanted, str):
        wanted = wanted.split(",")
    for name in wanted or ():
        if name not in names:
            raise unknown(f"{kind} in this config:", name, names)
    return [name for name in names if not wanted or name in wanted]


def require_cells(cells: list[Cell], plan: Plan) -> None:
    """Refuse a plan with nothing in it."""
    if not cells:
        reasons = " ".join(note for note in plan.notes if "left out" in note)
        raise InputError(
            f"No learner supports any of the datasets. {reasons} See `choicebench list` for others."
        )
