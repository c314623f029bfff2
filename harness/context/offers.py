"""How well the recorded covariates predict what a task offers."""

from collections.abc import Iterator

import numpy as np

from choicebench.datasets.data import ChoiceData
from choicebench.harness.context.columns import Columns, column
from choicebench.harness.store.rows import OfferRow

BINS = 4  # of a numeric covariate
MAX_LEVELS = 30  # of a categorical one
RIDGE = 10.0  # in tasks: a rare level predicts little


def offer_rows(train: ChoiceData, test: ChoiceData, columns: Columns) -> Iterator[OfferRow]:
    """A ridge regression of each trait of the offers on the binned covariates, and its errors on the test tasks."""
    if not columns.covariates:
        return
    blocks = [_indicators(train, test, name) for name in columns.covariates]
    owners = np.repeat(columns.covariates, [known.shape[1] for known, _ in blocks])
    known, new = (np.hstack(part) for part in zip(*blocks, strict=True))
    known, new = known - known.mean(axis=0), new - known.mean(axis=0)
    projection = np.linalg.solve(known.T @ known + RIDGE * np.eye(len(owners)), known.T)

    test_traits = _traits(test, columns)
    for trait, values in _traits(train, columns).items():
        if trait not in test_traits or np.allclose(values, values[0]):
            continue
        weights, deviations = projection @ (values - values.mean()), test_traits[trait] - values.mean()
        parts = [(known[:, owners == name] @ weights[owners == name]).var() for name in columns.covariates]
        error, variation = np.sum((deviations - new @ weights) ** 2), np.sum(deviations**2)
        yield OfferRow(trait, columns.covariates[np.argmax(parts)], float(error), float(variation))


def _traits(tasks: ChoiceData, columns: Columns) -> dict[str, np.ndarray]:
    """(tasks,) for each."""
    traits = {"the task's size": tasks.sizes.astype(float)}
    for name, holds in columns.labels(tasks).items():
        traits[f"whether {name} is offered"] = (tasks.sum_by_task(holds) > 0).astype(float)
    for name in columns.numbers:
        values = column(tasks, name)
        present = tasks.sum_by_task(~np.isnan(values))
        if present.all():
            traits[f"the offers' mean {name}"] = tasks.sum_by_task(np.nan_to_num(values)) / present
    return traits


def _by_task(data: ChoiceData, name: str) -> np.ndarray:
    firsts = data.offsets[:-1]
    values = column(data, name)[firsts]
    return np.nan_to_num(values, nan=-np.inf)


def _indicators(train: ChoiceData, test: ChoiceData, name: str) -> tuple[np.ndarray, np.ndarray]:
    """(tasks, levels) of a covariate, for either part. Missing values share a level."""
    known, new = _by_task(train, name), _by_task(test, name)
    if name not in train.categories and len(np.unique(known)) > BINS:
        edges = np.quantile(known, np.arange(1, BINS) / BINS, method="nearest")
        known, new = np.searchsorted(edges, known), np.searchsorted(edges, new)
    levels, counts = np.unique(known, return_counts=True)
    levels = levels[np.argsort(-counts, kind="stable")[:MAX_LEVELS]]
    return known[:, None] == levels, new[:, None] == levels
