"""The plugins of examples/peers that need no further package."""

import math
from pathlib import Path

import pytest

from choicebench.harness import run

PLAIN = Path(__file__).parents[2] / "examples/peers/plain_models.py"


@pytest.mark.parametrize(
    ("peer", "dataset", "guessing"),
    [("PlainLightGBM", "attraction", math.log(3)), ("ItemLogistic", "zdt1", math.log(2))],
)
def test_a_peer_runs_as_a_plugin_and_beats_guessing(tmp_path, peer, dataset, guessing):
    config = {
        "datasets": [{"name": dataset, "train_tasks": 1000, "test_tasks": 500}],
        "learners": [f"{PLAIN}:{peer}"],
        "folds": 1,
    }
    metrics = run(config, tmp_path, serial=True, quiet=True).metrics
    assert metrics.query("metric == 'log_loss'")["value"].item() < guessing - 0.03
