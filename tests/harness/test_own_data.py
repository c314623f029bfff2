"""Datasets and metrics as plugins, and data that is passed from Python."""

import json
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss

from choicebench.datasets import ChoiceData, DataWarning, InputError, load_dataset, read_table
from choicebench.harness import fit, load_results, run
from choicebench.harness.cli import main
from choicebench.harness.predict import predict
from choicebench.learners import FATENet, MultinomialLogit, metric, save_model

PLUGINS = """
import numpy as np
from choicebench.datasets import ChoiceData
from choicebench.learners import metric

def drawn(seed, tasks=200, objects=4, noise=1.0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(tasks, objects, 2))
    utility = x[..., 0] + noise * rng.gumbel(size=(tasks, objects))
    return ChoiceData.from_arrays(x, utility == utility.max(axis=1, keepdims=True), "singleton")

def fixed(seed, noise=1.0):
    return drawn(seed, noise=noise)

def unseeded(seed, tasks=50, objects=3):
    return drawn(None, tasks, objects)

def broken(seed):
    return 1 / 0

@metric(lower_is_better=True)
def brier(data, prediction):
    return data.sum_by_task((prediction.probabilities - data.chosen) ** 2) / data.sizes
"""
ROLES = {"task": "case", "object": "alt", "choice": "pick", "features": ["cost"]}


@pytest.fixture
def project(project):
    (project.folder / "own.py").write_text(PLUGINS)
    return project


@pytest.fixture
def trips():
    rng = np.random.default_rng(0)
    cost = rng.normal(size=(300, 3))
    utility = rng.gumbel(size=cost.shape) - cost
    pick = utility == utility.max(axis=1, keepdims=True)
    columns = {"case": np.arange(900) // 3, "alt": list("abc") * 300, "who": np.arange(900) // 15}
    return pd.DataFrame(columns | {"cost": cost.ravel(), "pick": pick.ravel()})


def quietly(config, out, **keys):
    return run({"learners": ["mnl"], "trials": 0} | config, out, serial=True, quiet=True, **keys)


def test_a_function_is_cross_validated_and_a_generator_gets_fresh_folds_and_sizes(project):
    datasets = [
        {"name": "plain", "dataset": "own.py:fixed", "noise": 0.1},
        {"dataset": "own.py:drawn", "test_tasks": 500, "test_sizes": [2, 8]},
    ]
    assert project.run(datasets=datasets, learners=["mnl"], folds=10) == 0
    results = load_results(project.out)
    cells = results.cells.drop_duplicates("dataset").set_index("dataset")
    assert cells[["train_tasks", "test_tasks", "split_scheme", "metric"]].T.to_dict("list") == {
        "plain": [160, 40, "2 rounds of 5-fold cross-validation by task", "log_loss"],
        "drawn": [160, 500, "fresh tasks for each fold", "log_loss"],
    }
    accuracy = results.metrics.query("metric == 'accuracy'").groupby("dataset")["value"].mean()
    assert accuracy["plain"] > 0.85 > 0.6 > accuracy["drawn"]
    by_size = results.sizes.query("metric == 'accuracy'").groupby("objects")["value"].mean()
    assert by_size[2] > accuracy["drawn"] > by_size[8]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"dataset": "own.py:fixed", "nose": 1}, "Did you mean 'noise'?"),
        ({"dataset": "own.py:fixed", "test_sizes": [3]}, "takes `tasks` and `objects`"),
        ({"dataset": "own.py:broken"}, "(own.py, line 19)"),
        ({"dataset": "own.py:unseeded"}, "other tasks for the same seed"),
    ],
)
def test_a_mistake_in_a_dataset_plugin_is_named(project, capsys, entry, cause):
    assert project.run(datasets=[entry], folds=2) == 2
    assert cause in capsys.readouterr().err


def test_a_metric_plugin_drives_the_search_and_is_known_by_its_code(project):
    keys = {"datasets": ["own.py:fixed"], "metric": "own.py:brier", "trials": 6, "keep": ["scores"]}
    assert project.run(search={"start_from_defaults": False}, **keys) == 0
    results = load_results(project.out)
    (cell,) = results.cells.itertuples()
    assert (cell.metric, cell.lower_is_better) == ("brier", True)
    assert cell.validation_score == results.trials["validation_score"].min()
    kept = pd.read_parquet(project.out / "scores")
    shares = np.exp(kept["logit"]) / np.exp(kept["logit"]).groupby(kept["task"]).transform("sum")
    value = results.metrics.query("metric == 'brier'")["value"].item()
    assert value == pytest.approx(brier_score_loss(kept["chosen"], shares))

    (project.folder / "own.py").write_text(PLUGINS.replace("** 2", "** 4"))
    project.run(out=project.folder / "other", learners=["mnl"], **keys)
    with pytest.raises(InputError, match="metric's code"):
        load_results(project.out, project.folder / "other")


@pytest.mark.parametrize("lower_is_better", [False, True])
def test_a_metric_picks_a_network_s_best_epoch_in_its_direction(make_tasks, lower_is_better):
    @metric(lower_is_better=lower_is_better)
    def confidence(data, prediction):
        return prediction.probabilities[data.chosen] * (-1 if lower_is_better else 1)

    validation = make_tasks([3] * 600, "singleton", seed=1)
    model = FATENet(epochs=4, metric=confidence).fit(make_tasks([3] * 100, "singleton"), validation)
    best = (min if lower_is_better else max)(point["validation"] for point in model.learning_curve())
    assert confidence.value(model.prediction(validation)) == pytest.approx(best)


def test_a_frame_scores_as_its_file_and_choice_data_runs_too(trips, tmp_path):
    trips.to_parquet(tmp_path / "trips.parquet")
    datasets = [
        {"name": "file", "path": tmp_path / "trips.parquet", **ROLES},
        {"name": "frame", "data": trips, **ROLES},
        read_table(trips, **ROLES),
    ]
    results = quietly({"datasets": datasets}, tmp_path / "out")
    loss = results.metrics.query("metric == 'log_loss'").groupby("dataset")["value"].mean()
    assert loss["frame"] == loss["file"] == pytest.approx(loss["data"], abs=0.01)

    trips["cost"] *= 2
    changed = quietly({"datasets": datasets[:2]}, tmp_path / "out").cells
    assert changed["cell_id"].isin(results.cells["cell_id"]).tolist() == [True] * 5 + [False] * 5


def test_data_with_the_chosen_object_first_gives_a_constant_score_nothing(tmp_path):
    data = ChoiceData.from_arrays(np.ones((500, 4, 1)), np.tile([1, 0, 0, 0], (500, 1)), "singleton")
    results = quietly({"datasets": [data], "learners": ["pairwise-svm"]}, tmp_path)
    assert results.metrics.query("metric == 'accuracy'")["value"].mean() == pytest.approx(0.25, abs=0.06)


def test_train_tasks_cuts_the_training_part_alone_and_by_whole_groups(trips, tmp_path):
    trips.to_parquet(path := tmp_path / "trips.parquet")
    table = {"path": str(path), "group": "who", **ROLES}
    small, large, whole = (load_dataset("table", train_tasks=count, **table) for count in (20, 100, None))
    assert set(small.train.task_ids) < set(large.train.task_ids) < set(whole.train.task_ids)
    assert (len(small.train), len(set(small.train.groups))) == (20, 4)
    assert small.test.fingerprint == whole.test.fingerprint

    datasets = [table | {"name": "few", "train_tasks": 20}, table, table | {"name": "other", "group": None}]
    families = quietly({"datasets": datasets, "folds": 1}, tmp_path / "out").cells["dataset_family"]
    assert families[0] == families[1] != families[2]


def test_the_reader_s_notes_and_a_learner_without_weights_are_stored_and_raised(project, make_tasks):
    data = replace(make_tasks([3] * 50, "singleton"), weights=np.arange(1.0, 51), notes=("Dropped 3 rows.",))
    config = {"datasets": [data], "learners": [f"{project.plugin}:Ridge"], "folds": 1}
    for _ in range(2):  # also when nothing is left to run
        with pytest.warns(DataWarning) as raised:
            results = quietly(config, project.out)
        assert str(raised[0].message) == "data: Dropped 3 rows."
    first, second = json.loads(results.cells["warnings"].item())
    assert (first, "takes no weights" in second) == ("Dropped 3 rows.", True)


def test_resampled_cells_stay_current_while_their_file_is_away(project, trips):
    trips.assign(share=trips["who"] + 1).to_csv(path := project.folder / "trips.csv", index=False)
    keys = {"datasets": [{"path": "trips.csv", "weight": "share", **ROLES}, project.small("zdt1")]}
    assert project.run(**keys) == 0
    before = load_results(project.out).cells
    path.unlink()
    assert project.run("--datasets", "zdt1", **keys) == 0
    assert load_results(project.out).cells["cell_id"].tolist() == before["cell_id"].tolist()


def test_fit_gives_the_model_of_all_tasks_which_predicts_as_one_fitted_in_python(project, trips, capsys):
    trips.to_csv(path := project.folder / "trips.csv", index=False)
    config = project.config(datasets=[{"path": "trips.csv", **ROLES}], learners=["mnl"], folds=5)
    assert main(["fit", str(config), "--out", str(project.out), "--serial"]) == 0
    (model,) = project.out.glob("models/*.safetensors")
    assert str(model) in capsys.readouterr().out
    assert load_results(project.out).cells[["train_tasks", "test_tasks"]].values.tolist() == [[300, 0]]

    save_model(MultinomialLogit().fit(read_table(trips, **ROLES)), project.folder / "mine.safetensors")
    mine = predict(project.folder / "mine.safetensors", path)
    assert predict(model, path)["probability"].tolist() == pytest.approx(
        mine["probability"].tolist(), abs=1e-5
    )

    assert project.run() == 2
    assert "fitted on all tasks" in capsys.readouterr().err
    with warnings.catch_warnings(action="ignore"):
        assert fit(config, project.out, serial=True).complete


def test_plugins_may_import_their_types_for_checking_alone(project):
    (project.folder / "typed.py").write_text("""
from typing import TYPE_CHECKING
from choicebench.datasets import load_dataset
from choicebench.learners import Learner
if TYPE_CHECKING:
    from numpy import ndarray
    from choicebench.datasets import ChoiceData

class Typed(Learner):
    sign: float = 1.0
    mean_: ndarray

    def fit(self, data: ChoiceData, validation: ChoiceData | None = None) -> Typed:
        self.mean_ = data.features[data.labels].mean(axis=0)
        return self

    def predict_scores(self, data: ChoiceData) -> ndarray:
        return self.sign * data.features @ self.mean_

def tasks(seed: int) -> ChoiceData:
    return load_dataset("medoid", train_tasks=50, test_tasks=1).train
""")
    assert project.run(learners=["typed.py:Typed"], datasets=["typed.py:tasks"], folds=2) == 0
    assert load_results(project.out).cells["status"].tolist() == ["done", "done"]
