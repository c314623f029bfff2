"""What makes two results the same: the ids of learners, searches and cells, and what a difference means.

Ids are hashes of content and of declared versions. No code of choicebench's own enters them, so golden numbers
(`tests/golden`) see to it that its behaviour does not change without its version.
"""

from typing import TYPE_CHECKING

from choicebench.datasets.base import Generated
from choicebench.datasets.cache import digest

if TYPE_CHECKING:
    from choicebench.harness.planning.cells import Cell
    from choicebench.harness.planning.learners import LearnerSpec
    from choicebench.harness.store.rows import CellRow

SCORING_VERSION = 2  # of the built-in metrics, and of how a final model is fitted and measured
SEARCH_VERSION = 2  # of the inner splits, the suggestions, the choice among trials and their mix
RESAMPLING_VERSION = 2  # of the tasks that stand in for weights; only in the ids of cells that draw them

# The columns of `cells` in which two cells of one dataset, learner and fold can differ, the most telling first.
DIFFERENCES = {
    "scoring_version": "version of the scoring",
    "seed": "seed",
    "dataset_options": "dataset's options",
    "data_fingerprint": "data or its split",
    "metric": "metric",
    "threshold_metric": "threshold's metric",
    "learner_version": "learner's version",
    "code_hash": "plugin's code",
    "learner_id": "learner's parameters or ranges",
    "trials": "number of trials",
    "search_version": "version of the search",
    "time_budget": "time budget",
    "ensemble": "use of an ensemble",
    "search_id": "search's settings, its metric's code or the drawing of tasks by weight",
}


def learner_id(spec: LearnerSpec) -> str:
    """Of a learner's code, fixed parameters and ranges."""
    params = {name: value for name, value in spec.params.items() if name != "device"}
    ranges = {name: repr(over) for name, over in spec.space.items()}
    return digest(spec.code_name, spec.version, spec.plugin.code_hash, params, ranges)


def search_id(cell: Cell) -> str:
    """Of all that a trial depends on. The number of trials is not among it, so that a search can be extended."""
    # The options cover what a dataset does after the outer split, such as drawing sub-tasks.
    data: tuple[object, ...] = cell.search_fingerprint, cell.dataset.unusual_options, cell.search_seed
    if cell.resamples:
        data += (RESAMPLING_VERSION,)
    goal = cell.metric.name, cell.metric.code_hash, cell.threshold_metric
    method = None
    if cell.learner.trials:
        method = SEARCH_VERSION, cell.search.model_dump(exclude={"ensemble"})
    return digest(SCORING_VERSION, data, cell.learner.id, goal, method)


def cell_id(cell: Cell) -> str:
    """Of a search, how far it goes, and all that is measured and kept of its result."""
    budget = cell.learner.trials, cell.learner.time_budget, cell.mixes
    metrics = sorted((metric.name, metric.code_hash) for metric in cell.metrics if metric.plugin)
    sizes = cell.dataset.test_sizes, cell.dataset.test_sizes and cell.dataset.code_hash
    names = cell.dataset.name, cell.learner.name, cell.data.fold
    return digest(cell.search_id, budget, cell.summary.fingerprint, metrics, cell.keep, sizes, names)


def dataset_family(cell: Cell) -> str:
    """The same for datasets that differ only in the size of their training part."""
    spec = cell.dataset
    options = {name: value for name, value in spec.options.items() if name != "train_tasks"}
    is_drawn_to_size = isinstance(spec.dataset, Generated)
    return digest(spec.kind, options, spec.code_hash if is_drawn_to_size else cell.summary.pool_fingerprint)


def difference(stored: CellRow, planned: CellRow) -> str:
    """In words, why a stored cell is not the one that is planned in its place."""
    if stored.learner_version is None:
        return "they were stored before learners declared versions"
    for column, what in DIFFERENCES.items():
        if getattr(stored, column) != getattr(planned, column):
            return f"the {what} changed"
    return "`keep`, `metrics` or `test_sizes` changed"
