"""A config as one call of `run` asks for it: scaled down, or in part."""

import shlex
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from choicebench.datasets.errors import InputError
from choicebench.datasets.real.fetch import fetch_pinned
from choicebench.datasets.registry import data_folder
from choicebench.harness.planning.cells import Cell
from choicebench.harness.planning.config import Config
from choicebench.harness.planning.config_files import load_config
from choicebench.harness.planning.plan import Plan, require_cells, select
from choicebench.learners.parameters import parameter_types
from choicebench.learners.plugins.registry import find_learner

Source = str | Path | Mapping[str, Any]


@dataclass(frozen=True)
class Request:
    """A plan, and the names of its datasets and learners that are asked for."""

    plan: Plan
    datasets: list[str]
    learners: list[str]

    @classmethod
    def of(
        cls,
        config: Source,
        *,
        datasets: Collection[str] | None = None,
        learners: Collection[str] | None = None,
        data_dir: str | Path | None = None,
        folds: int | None = None,
        trials: int | None = None,
        epochs: int | None = None,
        tasks: int | None = None,
        fit_all: bool | None = None,
    ) -> Request:
        """The arguments are those of `run`."""
        loaded = load_config(config, folds=folds, trials=trials, fit_all=fit_all)
        if loaded.fit_all:
            loaded.keep = ["models"]
        plan = Plan.of(_scaled(loaded, trials, epochs, tasks), data_folder(data_dir))
        return cls(
            plan,
            select("dataset", datasets, [spec.name for spec in plan.datasets]),
            select("learner", learners, [spec.name for spec in plan.learners]),
        )

    def require_data(self) -> None:
        """Download the pinned files that the data folder lacks, and raise `InputError` if others are missing."""
        if self.plan.data_dir is not None:
            asked = [spec.dataset for spec in self.plan.datasets if spec.name in self.datasets]
            fetch_pinned(asked, self.plan.data_dir)
        missing = self.plan.missing_data(self.datasets)
        if missing:
            lines = list(missing.values())
            if others := [name for name in self.datasets if name not in missing]:
                lines.append(
                    f"To run the other datasets only, use --datasets {shlex.quote(','.join(others))}"
                )
            raise InputError("\n".join(lines))

    def wanted(self, cells: list[Cell]) -> list[Cell]:
        """Those of the cells that are asked for."""
        wanted = [
            cell
            for cell in cells
            if cell.dataset.name in self.datasets and cell.learner.name in self.learners
        ]
        require_cells(wanted, self.plan)
        return wanted


def _scaled(config: Config, trials: int | None, epochs: int | None, tasks: int | None) -> Config:
    for learner in config.learners:
        if trials is not None:
            learner.trials = None
        reference = learner.learner or learner.name
        if epochs is not None and reference and "epochs" in parameter_types(find_learner(reference)):
            learner.params = learner.params | {"epochs": epochs}
    for dataset in config.datasets:
        if tasks is not None:
            dataset.max_tasks = tasks  # type: ignore[attr-defined]
    return config
