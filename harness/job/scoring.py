"""What is measured of a final model. This is the only place that sees test choices."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from choicebench.datasets.data import ChoiceData
from choicebench.datasets.folds import Fold
from choicebench.harness.context.measuring import picture_rows
from choicebench.harness.context.twins import is_twin
from choicebench.harness.job.final import Final
from choicebench.harness.job.inputs import Inputs, other_sizes
from choicebench.harness.planning.cells import Cell
from choicebench.harness.store.migration import Columns
from choicebench.harness.store.rows import BlockRow, CurveRow, EmbeddingRow, MetricRow, SizeRow, ThresholdRow
from choicebench.harness.store.schema import MEASURED, SCHEMAS
from choicebench.learners.metrics import COUNT_METRICS, METRICS, Metric, Prediction, average
from choicebench.learners.model import Model

BLOCKS = 64


def measure(
    cell: Cell, final: Final, fold: Fold, prediction: Prediction, inputs: Inputs
) -> dict[str, Columns]:
    """The columns of each table in `schema.MEASURED`."""
    model, test = final.model, prediction.data
    metrics = [spec.load() for spec in cell.metrics]
    values = {metric.name: metric.per_task(prediction) for metric in metrics}
    curve = final.refit.learner.learning_curve()
    rows: dict[str, Iterable[tuple[Any, ...]]] = {
        "metrics": _metrics(cell, values, test),
        "blocks": _blocks(fold, values[cell.metric.name], test.task_weights),
        "thresholds": _thresholds(model, prediction),
        "curves": [CurveRow._make(point[column] for column in CurveRow._fields) for point in curve],
        "sizes": _sizes(cell, model, prediction, metrics, inputs),
        "embeddings": _embeddings(cell, final.refit, test) if "embeddings" in cell.keep else [],
    }
    if is_twin(cell.learner.name, cell.learner.kind):
        rows["losses"] = _blocks(fold, values["log_loss"], test.task_weights)
        rows |= picture_rows(cell.learner.name, model, fold)
    return {name: _columns(name, list(part)) for name, part in rows.items()}


def scores_file(cell: Cell, fold: Fold, prediction: Prediction) -> bytes:
    """One row per test entry, in the order that decides ties."""
    test = prediction.data
    task = test.task_index
    task_ids = fold.test_tasks if test.task_ids is None else test.task_ids
    position = np.arange(test.n_entries) - test.offsets[task]
    object_ids = position if test.object_ids is None else test.object_ids[test.members]
    columns = {
        "cell_id": pa.repeat(cell.id, test.n_entries),
        "task": pa.array(task_ids[task]).cast(pa.string()),
        "object": pa.array(object_ids).cast(pa.string()),
        "score": prediction.scores,
        "logit": prediction.logits,
        "predicted": prediction.chosen,
        "chosen": test.labels,
        "weight": test.task_weights[task].astype(np.float64),
    }
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns, metadata=SCHEMAS["cells"].metadata), sink, compression="zstd")
    return sink.getvalue().to_pybytes()


def _columns(table: str, rows: list[tuple[Any, ...]]) -> Columns:
    return {name: [row[place] for row in rows] for place, name in enumerate(MEASURED[table])}


def _metrics(cell: Cell, values: dict[str, np.ndarray], test: ChoiceData) -> Iterator[MetricRow]:
    for spec in cell.metrics:
        own = values[spec.name]
        defined = int((~np.isnan(own)).sum())
        yield MetricRow(spec.name, average(own, test.weights), defined, spec.lower_is_better, spec.code_hash)


def _thresholds(model: Model, prediction: Prediction) -> Iterator[ThresholdRow]:
    for tuned_for, decision in model.thresholds.items():
        decided = replace(prediction, chosen=decision.choose(prediction.data, prediction.scores))
        for name in COUNT_METRICS:
            yield ThresholdRow(tuned_for, name, METRICS[name].value(decided))


def _blocks(fold: Fold, values: np.ndarray, weights: np.ndarray) -> Iterator[BlockRow]:
    """Sums over independent blocks of tasks, for paired intervals. A task or group keeps its block in every fold."""
    groups = fold.pool.groups
    unit = fold.test_tasks if groups is None else pd.factorize(groups)[0][fold.test_tasks]
    defined = ~np.isnan(values)
    block, values, weights = unit[defined] % BLOCKS, values[defined], weights[defined]
    totals, counts, masses = (np.bincount(block, part) for part in (weights * values, None, weights))
    for number in np.flatnonzero(counts):
        yield BlockRow(int(number), float(totals[number]), int(counts[number]), float(masses[number]))


def _sizes(
    cell: Cell, model: Model, usual: Prediction, metrics: list[Metric], inputs: Inputs
) -> Iterator[SizeRow]:
    for size in cell.dataset.test_sizes:
        prediction = (
            model.prediction(inputs.tasks_of_size(cell, size)) if size in other_sizes(cell) else usual
        )
        for metric in metrics:
            yield SizeRow(size, metric.name, metric.value(prediction))


def _embeddings(cell: Cell, model: Model, test: ChoiceData) -> Iterable[EmbeddingRow]:
    tasks, objectives = cell.dataset.dataset.showcase(test)
    z = model.embeddings(tasks)
    if z is None:
        return []
    columns = tasks.features, objectives, z, tasks.labels, model.predict(tasks)
    return map(EmbeddingRow, *(column.tolist() for column in columns), strict=True)
