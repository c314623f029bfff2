import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from choicebench.datasets import ChoiceData, load_dataset
from choicebench.harness import load_results, run
from choicebench.harness.cli import main
from choicebench.harness.planning.config import Search
from choicebench.harness.search.budget import inner_splits_for
from choicebench.harness.search.selection import by_score, is_evidence
from choicebench.harness.search.suggestions import suggest
from choicebench.harness.store.rows import Trial
from choicebench.learners import Categorical, Integer, Prediction, Real, load_model
from choicebench.learners.decision import Decision
from choicebench.learners.metrics import METRICS


@given(st.integers(1, 50), st.integers(1, 200), st.booleans(), st.floats(0, 1))
def test_ranges_map_the_unit_interval_onto_their_values_and_back(low, width, log, share):
    for over in (Integer(low, low + width, log), Real(low, low + width, log)):
        value = over.at(share)
        assert value in over
        assert over.at(over.share(value)) == pytest.approx(value)


def history_of(space, search, objective, steps):
    history = []
    while len(history) < steps and (params := suggest(space, {"x": 0.0, "kind": "a"}, search, 0, history)):
        history.append((params, objective(params)))
    return history


@pytest.mark.parametrize("acquisition", ["ei", "mes"])
def test_the_surrogate_homes_in_on_the_optimum_despite_failed_trials(acquisition):
    def objective(params):
        return None if params["x"] < -4 else -((params["x"] - 2) ** 2) / 40

    history = history_of({"x": Real(-5, 5)}, Search(initial=5, acquisition=acquisition), objective, 11)
    assert min(abs(params["x"] - 2) for params, _ in history[5:]) < 0.15


def test_the_surrogate_works_where_scikit_learn_s_gaussian_process_has_n_jobs(monkeypatch):
    space, history = {"x": Real(0, 1)}, [({"x": x}, -abs(x - 0.4)) for x in (0.1, 0.5, 0.9)]
    expected = suggest(space, {"x": 0.5}, Search(initial=2), 0, history)
    monkeypatch.setattr("sklearn.gaussian_process.GaussianProcessRegressor.n_jobs", None, raising=False)
    assert suggest(space, {"x": 0.5}, Search(initial=2), 0, history) == expected


def test_a_small_space_is_tried_once_and_then_the_search_ends():
    history = history_of(
        {"kind": Categorical("a", "b", "c")}, Search(initial=2), lambda params: ord(params["kind"]), 10
    )
    assert sorted(params["kind"] for params, _ in history) == ["a", "b", "c"]


def test_pruning_gives_full_fits_to_the_defaults_and_the_best_screened_trial(project):
    learners = [{"name": "ranknet", "params": {"epochs": 8}}]
    project.run(learners=learners, trials=5, search={"splits": 1})
    trials = load_results(project.out).trials.set_index("trial")
    assert set(trials.query("status == 'done'").index) == {0, trials["screen_score"][1:].idxmax()}
    assert trials.query("status == 'pruned'")["validation_score"].isna().sum() == 3

    project.run(learners=learners, trials=5, search={"splits": 1, "prune": False})
    assert set(load_results(project.out).trials["status"]) == {"done"}


FLAKY = """
import os
from choicebench.learners import Learner, Real, tunable

class Flaky(Learner):
    pull: float = tunable(0.0, Real(0, 5))

    def fit(self, data):
        lapses = int(os.environ.get("LAPSES", 0))
        if self.pull and lapses:
            os.environ["LAPSES"] = str(lapses - 1)
            raise {"memory": MemoryError("no room"), "value": ValueError("bad pull")}[os.environ["LAPSE"]]

    def predict_scores(self, data):
        x = data.features
        offsets = x - (data.sum_by_task(x) / data.sizes[:, None])[data.task_index]
        return x[:, 0] - 5 * self.pull * (offsets**2).sum(axis=1)
"""


@pytest.fixture
def flaky(project, monkeypatch):
    """Runs a learner whose defaults are poor, and whose other trials fail so many times."""
    (project.folder / "flaky.py").write_text(FLAKY)

    def run(*flags, lapse="memory", lapses=0, **keys):
        monkeypatch.setenv("LAPSE", lapse)
        monkeypatch.setenv("LAPSES", str(lapses))
        usual = {"datasets": [project.small("medoid")], "learners": ["flaky.py:Flaky"], "trials": 4}
        return project.run(*flags, **usual | keys)

    return run


def accuracy(folder):
    return load_results(folder).metrics.query("metric == 'accuracy'")["value"].item()


def test_a_passing_lack_of_memory_costs_nothing(project, flaky):
    assert flaky(lapses=2) == 0
    assert set(load_results(project.out).trials["status"]) == {"done"}


def test_a_lasting_lack_of_memory_fails_the_cell_and_a_retry_gives_the_undisturbed_result(
    project, flaky, capsys
):
    assert flaky(lapses=99) == 1
    assert "MemoryError: no room" in capsys.readouterr().out
    assert flaky("--retry-failed") == 0
    flaky(out=project.folder / "calm")
    assert accuracy(project.out) == accuracy(project.folder / "calm") > 0.7


def test_failed_trials_are_counted_everywhere_and_can_be_run_again(project, flaky, capsys):
    assert flaky(lapse="value", lapses=99) == 0
    assert "3 trials failed" in capsys.readouterr().out
    main(["status", str(project.out)])
    assert "3 trials failed" in capsys.readouterr().out
    with pytest.warns(UserWarning, match="3 of 4 trials failed"):
        results = run(project.folder / "config.yaml", project.out, serial=True, quiet=True)
    assert (results.cells["failed_trials"].item(), accuracy(project.out) < 0.3) == (3, True)

    assert flaky("--retry-failed") == 0
    assert (load_results(project.out).cells["failed_trials"].item(), accuracy(project.out) > 0.7) == (0, True)


def test_a_time_budget_stops_the_search_and_keeps_its_best(project, flaky):
    assert flaky(trials=1000, time_budget=0.3, search={"initial": 1000}) == 0
    assert 2 < len(load_results(project.out).trials) < 1000
    assert accuracy(project.out) > 0.7
    assert flaky(learners=[{"learner": "flaky.py:Flaky", "time_budget": 1e-9}], seed=1) == 0
    assert len(load_results(project.out).trials) == 1


@pytest.mark.parametrize(
    ("tasks", "people", "expected"),
    [(300, 300, (5, 0.2)), (4000, 4000, (2, 0.2)), (20_000, 30, (5, 0.2)), (36_000, 36_000, (1, 0.1))],
)
def test_few_tasks_or_few_people_get_several_inner_folds(tasks, people, expected):
    splits = inner_splits_for(tasks, people, None, None)
    assert (splits.count, splits.share) == expected


def test_inner_folds_hold_every_task_out_once_and_the_predictions_are_kept(project, flaky):
    flaky(search={})
    trials = load_results(project.out).trials
    for trial in trials.itertuples():
        kept = pd.read_parquet(project.out / f"validation/{trial.search_id}-{trial.trial}.parquet")
        chosen = kept[kept["chosen"]]
        assert sorted(chosen["task"]) == list(range(120))
        assert chosen["predicted"].mean() == pytest.approx(trial.validation_score)


@pytest.mark.parametrize("name", ["accuracy", "log_loss"])
@pytest.mark.parametrize(
    ("group_size", "lead", "least", "most"), [(1, 0, 0.02, 0.1), (20, 0, 0.02, 0.1), (1, 0.5, 0.9, 1)]
)
def test_evidence_is_rare_between_equals_even_in_groups_and_usual_for_a_real_lead(
    name, group_size, lead, least, most
):
    rng, units, found = np.random.default_rng(0), np.arange(400) // group_size, []
    for _ in range(300):
        truth = rng.normal(size=(units.max() + 1, 3))[units]
        noisy = 2 * truth + rng.gumbel(size=truth.shape)
        data = ChoiceData.from_arrays(
            truth[..., None], noisy == noisy.max(axis=1, keepdims=True), "singleton"
        )
        predictions = []
        for error in (1 - lead, 1):
            scores = (truth + error * rng.normal(size=(units.max() + 1, 3))[units]).ravel()
            predictions.append(Prediction(data, scores, Decision("best").choose(data, scores), scores))
        found.append(is_evidence(METRICS[name], *predictions, units, rivals=1))
    assert least <= np.mean(found) <= most


def test_a_trial_whose_logits_have_blown_up_is_never_the_best(make_tasks):
    key = {
        "cell_id": "",
        "dataset": "",
        "setting": "",
        "learner": "",
        "fold": 0,
        "search_id": "",
        "params": "",
    }
    trials = [
        Trial(**key, trial=0, validation_score=0.9, validation_log_loss=17.0),
        Trial(**key, trial=1, validation_score=0.8, validation_log_loss=0.6),
        Trial(**key, trial=2, validation_score=0.8, validation_log_loss=0.5),
    ]
    ranked = by_score(trials, METRICS["accuracy"], make_tasks([10] * 5, "singleton"))
    assert [trial.trial for trial in ranked] == [2, 1, 0]


@pytest.mark.parametrize("dataset", ["zdt1", "medoid"])
def test_an_ensemble_reloads_and_is_the_same_when_it_is_added_to_a_finished_search(project, dataset):
    keys = {"datasets": [project.small(dataset)], "trials": 4, "keep": ["models", "scores"]}
    project.run(search={"splits": 2}, **keys)
    for predictions in list(project.out.glob("validation/*"))[:2]:
        predictions.write_bytes(b"damaged")
    for out in (project.out, project.folder / "at once"):
        assert project.run(search={"splits": 2, "ensemble": True}, out=out, **keys) == 0
    later, at_once = load_results(project.out), load_results(project.folder / "at once")
    pd.testing.assert_frame_equal(later.metrics, at_once.metrics)

    (cell,) = later.cells.itertuples()
    assert sum(json.loads(cell.details)["mix"].values()) == 1
    kept = pd.read_parquet(project.out / f"scores/{cell.cell_id}.parquet")
    model = load_model(project.out / cell.model)
    prediction = model.prediction(load_dataset(dataset, train_tasks=120, test_tasks=60).test)
    assert len(model.members_) >= 3
    assert (prediction.logits == kept["logit"]).all()
    assert (prediction.chosen == kept["predicted"]).all()


@pytest.mark.parametrize("metric", ["log_loss", "accuracy"])
def test_a_search_does_not_spoil_the_logit_on_small_surveys(tmp_path, metric):
    def survey(seed):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(1160, 3, 2))
        utility = x @ [-0.6, 0.3] + rng.gumbel(size=(1160, 3))
        split = {"groups": np.arange(1160) // 8, "parts": np.where(np.arange(1160) < 160, -1, 0)}
        return ChoiceData.from_arrays(x, utility == utility.max(axis=1, keepdims=True), "singleton", **split)

    config = {
        "datasets": [{"name": f"survey-{seed}", "data": survey(seed)} for seed in range(4)],
        "learners": [{"name": "tuned", "learner": "mnl"}, {"name": "mnl", "trials": 0}],
        "metric": metric,
        "trials": 12,
        "search": {"initial": 12},
    }
    metrics = run(config, tmp_path, serial=True, quiet=True).metrics.query("metric == 'log_loss'")
    losses = metrics.pivot(index="dataset", columns="learner", values="value")
    assert (losses["tuned"] <= losses["mnl"] + 0.003).all()
