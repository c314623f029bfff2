"""A search that screens its trials beside one that fits them all: test score and CPU time."""

import json
import tempfile
from typing import Any

from timing import table

from choicebench.harness import run
from choicebench.harness.results import Results

PAIRS = [
    ("hypervolume", "fate-net"),
    ("medoid", "ranknet"),
    ("dtlz2", "pareto"),
    ("dtlz4", "pareto"),
    ("dtlz2", "ranknet"),
    ("dtlz6", "fate-net"),
    ("dtlz7", "ranknet"),
    ("dtlz5", "pareto"),
]
SIZE = {"train_tasks": 8000, "test_tasks": 10_000}
STEPS = {"steps": 2000}
REFITS = 3  # of the full search's winner with other seeds, whose spread is the noise


def main() -> None:
    scores = ["Defaults", "Full search", "Pruned", "Noise"]
    times = ["Full, s", "Pruned, s", "Share", "Surrogate's share"]
    table(["Dataset", "Learner", *scores, *times], (_row(*pair) for pair in PAIRS))


def _row(dataset: str, learner: str) -> list[Any]:
    def results(**keys: Any) -> Results:
        config = {"datasets": [{"name": dataset, **SIZE}], "learners": [{"name": learner, "params": STEPS}]}
        with tempfile.TemporaryDirectory() as out:
            return run(config | {"folds": 1, "seed": 1, "keep": []} | keys, out, serial=True, quiet=True)

    defaults, full, pruned = results(trials=0), results(search={"prune": False}), results()
    winner = json.loads(full.cells["params"].item())
    seeded = [
        {"name": f"seed-{n}", "learner": learner, "params": winner | {"seed": n}} for n in range(REFITS)
    ]
    noise = _scores(results(learners=seeded, trials=0)).std()
    seconds = [search.cells["total_cpu_seconds"].item() for search in (full, pruned)]
    surrogate = pruned.trials["suggest_seconds"].sum() / pruned.cells["total_seconds"].item()
    scores = [_scores(search).item() for search in (defaults, full, pruned)]
    return [dataset, learner, *scores, f"{noise:.3f}", *seconds, seconds[1] / seconds[0], f"{surrogate:.0%}"]


def _scores(results: Results) -> Any:
    return results.metrics.merge(results.cells[["cell_id", "metric"]])["value"]
