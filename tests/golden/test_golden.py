"""Golden numbers: behaviour may change only together with the version that identifies stored results.

After raising a version, record its numbers: RECORD_GOLDEN=1 pytest tests/golden -k NAME
"""

import json
import os
from pathlib import Path

import pytest
from learner_cases import learner_numbers, tasks
from protocol_cases import metric_numbers, run_numbers

from choicebench.harness.identity import RESAMPLING_VERSION, SCORING_VERSION, SEARCH_VERSION
from choicebench.learners import Learner, find_learner
from choicebench.learners.base import declared_version
from choicebench.learners.catalog import BUILT_IN

FOLDER = Path(__file__).parent


def hold(name, version, numbers, tolerance):
    path = FOLDER / "numbers" / f"{name}.json"
    golden = json.loads(path.read_text()) if path.exists() else {"version": None}
    if golden["version"] != version:
        assert os.environ.get("RECORD_GOLDEN"), (
            f"Version {version} of {name} has no golden numbers.\n{__doc__}"
        )
        rounded = {key: [float(f"{value:.6g}") for value in values] for key, values in numbers.items()}
        lines = [f"{json.dumps(key)}: {json.dumps(values)}" for key, values in rounded.items()]
        path.write_text("{" + ",\n ".join([f'"version": {json.dumps(version)}', *lines]) + "}\n")
        return
    assert numbers.keys() == golden.keys() - {"version"}
    for key, values in numbers.items():
        expected = pytest.approx(golden[key], rel=tolerance, abs=tolerance, nan_ok=True)
        assert values == expected, f"The {key} of {name} have changed. If that is meant, raise its version."


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_learner_gives_the_numbers_of_its_version(name):
    kind = find_learner(name)
    assert "version" in vars(kind)
    # Another kind of processor rounds otherwise, which training amplifies.
    hold(name, declared_version(kind), learner_numbers(name), tolerance=2e-3)


def test_the_metrics_give_the_numbers_of_their_version():
    hold("metrics", str(SCORING_VERSION), metric_numbers(tasks), tolerance=1e-5)


@pytest.mark.filterwarnings("ignore::choicebench.datasets.DataWarning")
@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("scoring", {"trials": 0}),
        ("search", {"trials": 4, "search": {"initial": 3}}),
        ("search-ensemble", {"trials": 3, "search": {"ensemble": True, "splits": 2}}),
        (
            "search-of-the-thesis",
            {"trials": 3, "search": {"splits": 2, "validation": 0.1, "start_from_defaults": False}},
        ),
    ],
)
def test_a_run_gives_the_numbers_of_its_versions(tmp_path, invented_dir, name, keys):
    version = f"scoring {SCORING_VERSION}, Learner {Learner.version}, resampling {RESAMPLING_VERSION}"
    if keys["trials"]:
        version += f", search {SEARCH_VERSION}"
    hold(name, version, run_numbers(tasks, tmp_path, invented_dir, **keys), tolerance=1e-4)
