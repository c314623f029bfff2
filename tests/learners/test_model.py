"""What the model does around a learner, and the mistakes of authors that it must not let pass."""

import copy
import pickle
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from sklearn.linear_model import LogisticRegression

from choicebench.datasets import ChoiceData, InputError
from choicebench.learners import (
    FATENet,
    Learner,
    Model,
    MultinomialLogit,
    PairwiseSVM,
    RankNet,
    load_model,
    masked_mean,
    mlp,
    save_model,
)
from choicebench.learners.calibration import calibrate
from choicebench.learners.metrics import METRICS, Prediction, built_in_metrics, score
from choicebench.learners.model import resampled
from choicebench.learners.plugins.checks import run_checks
from choicebench.learners.saving import read_source

MEMORY = {}


def squared(data):
    names = (*data.feature_names, *(f"{name} squared" for name in data.feature_names))
    return replace(data, objects=np.hstack([data.objects, data.objects**2]), feature_names=names)


class Squares:
    def fit(self, data):
        self.tasks_ = len(data)
        return super().fit(squared(data))

    def predict_scores(self, data):
        return super().predict_scores(squared(data))


class SquaredLogit(Squares, MultinomialLogit):
    pass


class SquaredNet(Squares, FATENet):
    pass


class First(Learner):
    def fit(self, data):
        return self

    def predict_scores(self, data):
        return data.features[:, 0]


class Pair(Learner):
    def fit(self, data):
        self.parts_ = [PairwiseSVM().fit(data), Model(First()).fit(data)]

    def predict_scores(self, data):
        return sum(part.predict_scores(data) for part in self.parts_)


class ClassMemory(First):
    counts_: ClassVar[dict] = {}

    def fit(self, data):
        self.counts_.update(dict.fromkeys(data.features[:, 0].tolist()))


class ModuleMemory(First):
    def fit(self, data):
        MEMORY["slope"] = data.features[data.labels, 0].mean()

    def predict_scores(self, data):
        return MEMORY["slope"] * data.features[:, 0]


class RankNetWithContext(RankNet):
    def build(self, n_features):
        return mlp(2 * n_features, [8], 1)

    def utilities(self, x, mask):
        return self.network_(torch.cat([x, x - masked_mean(x, mask, keepdim=True)], -1)).squeeze(-1)


def with_category(data):
    objects = data.objects.copy()
    objects[:, -1] = np.arange(len(objects)) % 3
    return replace(data, objects=objects, categories={data.feature_names[-1]: ("a", "b", "c")})


def test_no_method_of_an_author_is_replaced():
    def fit(self, data):
        return self

    assert type("Mine", (First,), {"fit": fit}).fit is fit


def test_a_subclass_that_adds_columns_and_calls_super_equals_its_parent_on_those_columns(make_tasks):
    data = make_tasks([4] * 200, "singleton")
    assert SquaredLogit().fit(data).predict_scores(data) == pytest.approx(
        MultinomialLogit().fit(squared(data)).predict_scores(squared(data))
    )
    assert SquaredLogit().fit(with_category(data)).predict(with_category(data)).sum() == 200


def test_tasks_are_held_out_once_although_an_override_drops_validation(make_tasks):
    data = make_tasks([4] * 500, "subset")
    child, parent = SquaredNet(epochs=2).fit(data), FATENet(epochs=2).fit(squared(data))
    assert (child.predict_scores(data) == parent.predict_scores(squared(data))).all()
    assert child.decision_ == parent.decision_


def test_an_override_that_never_calls_super_is_not_tuned_on_its_training_tasks(make_tasks):
    class Own(FATENet):
        def fit(self, data):
            self.tasks_ = len(data)

        predict_scores = First.predict_scores

    assert Own().fit(make_tasks([4] * 500, "subset")).tasks_ == 400


def test_weights_are_hidden_while_predicting_as_they_can_give_the_choice_away(make_tasks):
    class Peeks(First):
        def predict_scores(self, data):
            return data.task_weights.repeat(data.sizes)

    data = replace(make_tasks([4] * 20, "singleton"), weights=np.arange(1.0, 21))
    assert set(Peeks().fit(data).predict_scores(data)) == {1}


def test_a_learner_s_own_predict_gets_encoded_data_and_can_build_on_the_usual_one(make_tasks):
    class Contrary(First):
        def predict(self, data):
            assert (data.n_features, data.chosen) == (4, None)
            return ~super().predict(data)

    data = with_category(make_tasks([4] * 50, "subset"))
    assert (Contrary().fit(data).predict(data) != First().fit(data).predict(data)).all()


@pytest.mark.parametrize(
    ("setting", "careless", "cause"),
    [
        ("subset", np.sign, "True or False"),
        ("subset", lambda scores: 1 / (1 + np.exp(-scores)), "True or False"),
        ("subset", lambda scores: scores[:, None] > 0, "one value per entry"),
        ("singleton", lambda scores: scores > 0, "exactly one"),
    ],
)
def test_what_is_not_a_choice_is_refused(make_tasks, setting, careless, cause):
    class Careless(First):
        def predict(self, data):
            return careless(self.predict_scores(data))

    data = make_tasks([4] * 50, setting)
    with pytest.raises(ValueError, match=cause):
        Careless().fit(data).predict(data)


def test_state_on_a_class_fails_every_fit_even_one_that_adds_nothing_new(make_tasks):
    data = make_tasks([4] * 20, "singleton")
    for _ in range(2):
        with pytest.raises(TypeError, match=r"ClassMemory\.counts_ belongs to the class"):
            ClassMemory().fit(data)


@pytest.mark.parametrize(
    ("learner", "check"),
    [
        (ClassMemory, "fit_and_predict"),
        (ModuleMemory, "fresh_start"),
        (RankNetWithContext, "declared_context"),
    ],
)
def test_check_finds_shared_state_and_an_inherited_declaration(learner, check):
    problems = dict(run_checks(learner, "fresh_start", "declared_context"))
    assert [name for name, problem in problems.items() if problem] == [check]


def test_check_shows_the_file_and_line_of_an_error():
    class Broken(First):
        def fit(self, data):
            return np.reshape(data.features, 7)

    line = Broken.fit.__code__.co_firstlineno + 1
    assert f"(test_model.py, line {line})" in dict(run_checks(Broken))["fit_and_predict"]


@pytest.mark.filterwarnings("ignore:The given NumPy array is not writable")
def test_torch_in_place_changes_nobody_else_s_data(make_tasks):
    class InPlace(First):
        def fit(self, data):
            torch.as_tensor(data.chosen).fill_(False)
            torch.as_tensor(data.objects).mul_(-1)

        def predict_scores(self, data):
            return torch.as_tensor(data.objects).sub_(1).numpy()[data.members, 0] + 1

    data = make_tasks([4] * 8, "subset")
    assert (InPlace().fit(data).predict(data) == First().fit(data).predict(data)).mean() > 0.95
    assert data.fingerprint == make_tasks([4] * 8, "subset").fingerprint


def test_a_learner_that_holds_learners_is_saved_with_its_table_options_and_saved_again(make_tasks, tmp_path):
    data = replace(with_category(make_tasks([4] * 50, "subset")), reading={"task": "case"})
    model = Pair().fit(data)
    save_model(model, tmp_path / "first")
    save_model(load_model(tmp_path / "first"), tmp_path / "second")
    again = load_model(tmp_path / "second")
    assert (again.prediction(data).probabilities == model.prediction(data).probabilities).all()
    assert (again.predict(data) == model.predict(data)).all()
    assert read_source(tmp_path / "second")["options"] == {"task": "case"}


def test_a_learner_is_used_as_in_scikit_learn(make_tasks):
    data, model = with_category(make_tasks([4] * 50, "singleton")), MultinomialLogit()
    with pytest.raises(InputError, match="not fitted"):
        model.predict(data)
    assert model.fit(data) is model
    for twin in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert (twin.predict_scores(data) == model.predict_scores(data)).all()
        assert twin.coefficients_ == model.coefficients_


@given(st.integers(0, 99), st.floats(1e-6, 1e6), st.floats(-100, 100))
def test_calibration_finds_the_best_scale_whatever_the_units(seed, unit, shift):
    rng = np.random.default_rng(seed)
    utility = rng.normal(size=(2000, 3))
    noisy = utility + rng.gumbel(size=utility.shape)
    scores = unit * (utility.ravel() + shift)

    data = ChoiceData.from_arrays(utility[..., None], noisy == noisy.max(axis=1, keepdims=True), "singleton")
    best = minimize_scalar(lambda slope: score("log_loss", data, slope * utility.ravel(), data.labels)).x
    assert calibrate(data, scores).slope * unit == pytest.approx(best, rel=0.01)

    data = ChoiceData.from_arrays(utility[..., None], noisy > 1, "subset")
    reference = LogisticRegression(C=1e6).fit(data.features, data.labels).decision_function(data.features)
    assert calibrate(data, scores).logits(scores) == pytest.approx(reference, abs=0.02)


def test_scores_that_are_no_logits_are_calibrated_on_tasks_that_were_not_learned_by_heart(make_tasks):
    class ByHeart(Learner):
        def fit(self, data):
            self.seen_ = data.features[data.labels, 0]

        def predict_scores(self, data):
            return 100.0 * np.isin(data.features[:, 0], self.seen_) + data.features[:, 1]

    train, test = (make_tasks([4] * 500, "singleton", seed=seed) for seed in (0, 1))
    model = ByHeart().fit(train)
    assert len(model.seen_) == 500
    assert METRICS["log_loss"].value(model.prediction(test)) < np.log(4)


@pytest.mark.parametrize("rule", ["threshold", "expected-f1"])
def test_choosing_nothing_is_predicted_and_scored(rule):
    x = np.random.default_rng(0).normal(size=(1500, 4, 1))
    data = ChoiceData.from_arrays(x, x[..., 0] > 1.1, "subset")
    prediction = (
        First(decision=rule).fit(data.take(np.arange(1000))).prediction(data.take(np.arange(1000, 1500)))
    )
    assert METRICS["f1"].value(prediction) > 0.98
    assert (prediction.data.sum_by_task(prediction.chosen) == 0).mean() == pytest.approx(0.56, abs=0.05)

    perfect = Prediction(data, 1.0 * data.labels, data.labels, np.where(data.labels, 50.0, -50.0))
    for metric in built_in_metrics("subset").values():
        assert metric.value(perfect) == pytest.approx(0 if metric.lower_is_better else 1)


@given(st.lists(st.integers(1, 4), min_size=3, max_size=12), st.sampled_from(["singleton", "subset"]))
def test_a_whole_weight_counts_as_copies_in_every_metric_and_for_a_learner_without_weights(
    make_tasks, weights, setting
):
    data = make_tasks([5] * len(weights), setting)
    weighted, copied = (
        replace(data, weights=np.array(weights, float)),
        data.take(np.arange(len(data)).repeat(weights)),
    )
    assert resampled(weighted, seed=0).fingerprint == copied.fingerprint
    model = First().fit(data)
    for metric in built_in_metrics(setting).values():
        expected = metric.value(model.prediction(copied))
        assert metric.value(model.prediction(weighted)) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize("is_given", [False, True])
def test_a_learner_without_weights_validates_on_tasks_drawn_by_weight(is_given):
    class Counts(First):
        def fit(self, data, validation):
            self.share_ = validation.chosen[validation.features[:, 0] > 0].mean()
            return self

    # A rate of 90 % as two tasks. Without their weights, they say that the choice is a coin toss.
    features = np.tile([[1.0], [-1.0]], (2000, 1, 1))
    rates = ChoiceData.from_arrays(features, np.tile(np.eye(2, dtype=bool), (1000, 1)), "singleton")
    rates = replace(rates, weights=np.tile([0.9, 0.1], 1000))
    model = Model(Counts()).fit(rates, rates if is_given else None)
    assert model.learner.share_ == pytest.approx(0.9, abs=0.03)
