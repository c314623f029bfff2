import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_softmax, logsumexp
from sklearn.linear_model import LogisticRegression

from choicebench.datasets import ChoiceData, InputError
from choicebench.learners import (
    ContextLogit,
    GeneralizedNestedLogit,
    GenLinear,
    MixedLogit,
    MultinomialLogit,
    NestedLogit,
    load_model,
    save_model,
)
from choicebench.learners.logit.estimator import Estimator

CROSSED = {"one": ["a", "b", "c"], "two": ["a", "c"], "three": ["a", "d"]}
MODELS = {
    "multinomial": (MultinomialLogit, {"constants": True}),
    "lasso": (MultinomialLogit, {"norm": "l1"}),
    "clusters": (NestedLogit, {"nests": 3}),
    "named nests": (NestedLogit, {"nests": {"one": ["a", "b"], "two": ["c", "d"]}, "shared_lambda": True}),
    "soft nests": (GeneralizedNestedLogit, {"nests": 2, "max_iterations": 20}),
    "crossed nests": (GeneralizedNestedLogit, {"nests": CROSSED, "base": "b", "max_iterations": 20}),
    "finite": (MixedLogit, {"components": 2}),
    "finite per person": (MixedLogit, {"components": 2, "per": "person"}),
    "normal": (MixedLogit, {"random": ["x3", "x1"], "draws": 16}),
    "normal per person": (MixedLogit, {"random": "all", "draws": 16, "per": "person"}),
    "context": (ContextLogit, {"constants": True}),
    "reduced context": (ContextLogit, {"rank": 2}),
}


def build(name, **changes):
    kind, options = MODELS[name]
    return kind(**options | changes)


def ragged(sizes, seed=0, names="abcde"):
    """Tasks that share objects, in unequal units, with each person's tasks scattered."""
    rng = np.random.default_rng(seed)
    x, offsets = rng.normal(size=(200, 3)), np.append(0, np.cumsum(sizes))
    members = rng.integers(200, size=offsets[-1])
    utility = x[members] @ [1, -0.5, 0] + rng.gumbel(size=len(members))
    chosen = utility == np.maximum.reduceat(utility, offsets[:-1]).repeat(sizes)
    ids = {"object_ids": rng.choice([*names], 200), "groups": rng.integers(30, size=len(sizes))}
    return ChoiceData(x * [1, 100, 0.01] + [0, 1e4, 0], members, offsets, chosen, "singleton", **ids)


def choose(x, utility, **extra):
    return ChoiceData.from_arrays(x, utility == utility.max(axis=1, keepdims=True), "singleton", **extra)


def log_probabilities(model, data):
    scores = model.predict_scores(data)
    return np.concatenate([log_softmax(task) for task in np.split(scores, data.offsets[1:-1])])


TRAIN = ragged([1, 2, 3, 6] * 40)


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    return build(request.param).fit(TRAIN)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("distance", [0.1, 300], ids=["near", "where exp overflows"])
def test_gradients_match_differences_and_add_up_over_persons(name, distance, monkeypatch):
    seen = []
    monkeypatch.setattr(Estimator, "_estimate", lambda self, tasks, model: seen.append(model))
    build(name).fit(TRAIN)
    likelihood, blocks, rng = seen[0].likelihood, seen[0].blocks, np.random.default_rng(0)
    point = [b.start + rng.normal(size=b.start.shape) * (distance if b.penalised else 0.03) for b in blocks]
    gradients, per_person = (likelihood(point, by_unit)[1] for by_unit in (False, True))
    for index, gradient in enumerate(gradients):
        step = [1e-6 * rng.normal(size=part.shape) * (at == index) for at, part in enumerate(point)]
        up, down = (
            likelihood([p + sign * s for p, s in zip(point, step, strict=True)], False)[0] for sign in (1, -1)
        )
        assert (up - down) / 2 == pytest.approx(np.sum(gradient[0] * step[index]), rel=1e-4, abs=1e-10)
        assert len(per_person[index]) == len(set(TRAIN.groups))
        np.testing.assert_allclose(per_person[index].sum(axis=0), gradient[0], atol=1e-7)


@pytest.mark.parametrize("name", [name for name in MODELS if "normal" not in name and "person" not in name])
def test_scores_give_the_fitted_likelihood(name):
    model = build(name).fit(TRAIN)
    assert log_probabilities(model, TRAIN)[TRAIN.labels].sum() == pytest.approx(model.log_likelihood_)


@settings(max_examples=4)
@given(sizes=st.lists(st.integers(1, 12), max_size=5), seed=st.integers(0, 99))
def test_scores_ignore_order_and_other_tasks_at_unseen_sizes_and_alternatives(model, sizes, seed):
    data = ragged([1, 1831, *sizes], seed, names="abxyz")
    scores, order = (
        model.predict_scores(data),
        data.argsort(np.random.default_rng(seed).random(data.n_entries)),
    )
    shuffled = replace(data, members=data.members[order], chosen=None)
    np.testing.assert_allclose(model.predict_scores(shuffled), scores[order], atol=1e-9)
    alone = [model.predict_scores(data.take([task])) for task in range(len(data))]
    np.testing.assert_allclose(np.concatenate(alone), scores, atol=1e-9)


def test_a_saved_model_predicts_and_reports_the_same(model, tmp_path):
    save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_scores(TRAIN), model.predict_scores(TRAIN))
    assert json.dumps(loaded.details(), allow_nan=False) == json.dumps(model.details())
    assert type(model)(**model.params()).fit(TRAIN).details() == model.details()


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("penalty", [0, 1])
def test_tasks_without_information_identify_nothing(name, penalty):
    for data in (ragged([1] * 30), replace(TRAIN, objects=np.ones((200, 3)))):
        model = build(name, penalty=penalty).fit(data)
        assert np.isnan(model.coefficients_["x1"])
        assert np.isfinite(model.predict_scores(TRAIN)).all()


@pytest.mark.parametrize("penalty", [0, 1])
def test_constant_and_collinear_features_are_marked_and_leave_the_others_alone(penalty):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 4, 5))
    x[..., 2], x[..., 4] = x[:, :1, 2], 3 * x[..., 3] + 1
    utility = x[..., 0] + x[..., 3] + rng.gumbel(size=(300, 4))
    model = MultinomialLogit(penalty=penalty).fit(choose(x, utility))
    assert model.converged_
    assert model.remarks_ == dict.fromkeys(["x3", "x4", "x5"], "not identified")
    assert [model.details()[key]["x4"] for key in ("coefficients", "standard_errors")] == [None, None]
    reduced = MultinomialLogit(penalty=penalty).fit(choose(x[..., [0, 1, 3]], utility))
    np.testing.assert_allclose(
        model.estimates_[:, :2], reduced.estimates_[:, :2], rtol=1e-4 + penalty / 100, atol=1e-3 * penalty
    )


def test_a_lambda_that_only_rescales_the_utility_is_marked():
    model = NestedLogit(penalty=0, nests={"all": [*"abcde"]}).fit(TRAIN)
    assert model.remarks_["lambda all"] == model.remarks_["x1"] == "not identified"


def test_separation_is_not_called_convergence():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 4, 2))
    assert not MultinomialLogit(penalty=0).fit(choose(x, x[..., 0])).converged_
    assert MultinomialLogit().fit(choose(x, x[..., 0])).converged_
    never_last = x[..., 0] + rng.gumbel(size=(300, 4)) - [0, 0, 0, 99]
    model = MultinomialLogit(penalty=0, base=0).fit(choose(x, never_last, object_ids=np.tile(range(4), 300)))
    assert not model.converged_
    assert list(model.remarks_) == ["asc 3"]
    assert np.isnan(model.coefficients_["asc 3"])


def test_a_fit_that_is_cut_short_says_so_and_gives_no_errors():
    details = MultinomialLogit(max_iterations=1).fit(TRAIN).details()
    assert details["converged"] is False
    assert set(details["standard_errors"].values()) == {None}


def test_repeating_a_persons_tasks_shrinks_plain_errors_but_not_clustered_ones():
    once, four_times = (MultinomialLogit(penalty=0).fit(TRAIN.take(np.tile(range(160), n))) for n in (1, 4))
    assert four_times.standard_errors_ == pytest.approx(
        {k: v / 2 for k, v in once.standard_errors_.items()}, rel=1e-4
    )
    assert four_times.robust_standard_errors_ == pytest.approx(once.robust_standard_errors_, rel=1e-4)


def test_normal_mixture_probabilities_match_quadrature():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 3, 1)) * 10
    data = choose(x, x[..., 0] * rng.normal(0.1, 0.2, size=(600, 1)) + rng.gumbel(size=(600, 3)))
    model = MixedLogit(penalty=0, random="all", draws=512).fit(data)
    (mean, deviation), (nodes, weights) = (
        model.coefficients_.values(),
        np.polynomial.hermite_e.hermegauss(100),
    )
    exact = logsumexp(log_softmax(x * (mean + deviation * nodes), axis=1), b=weights / weights.sum(), axis=2)
    np.testing.assert_allclose(np.exp(model.predict_scores(data)), np.exp(exact).ravel(), atol=0.003)
    assert model.log_likelihood_ == pytest.approx(exact.ravel()[data.labels].sum(), abs=0.5)
    assert abs(deviation - 0.2) < 3 * model.standard_errors_["sd x1"]


def test_finite_mixture_finds_opposite_tastes():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 5, 1))
    data = choose(x, x[..., 0] * rng.choice([-2, 3], size=(2000, 1)) + rng.gumbel(size=(2000, 5)))
    mean, *tastes = MixedLogit(components=2).fit(data).coefficients_.values()
    assert [mean, *sorted(tastes)] == pytest.approx([0.5, -2, 3], abs=0.3)


@pytest.mark.parametrize("norm", ["l1", "l2"])
def test_penalised_fits_of_pairs_match_scikit_learn(norm):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 2, 6)) * np.arange(1, 7)
    data = choose(x, x[..., 0] - x[..., 1] / 4 + rng.gumbel(size=(400, 2)))
    differences = x[:, 0] - x[:, 1]
    spread = np.sqrt(np.mean(differences**2, axis=0)) / 2
    other = LogisticRegression(
        alpha=30, l1_ratio=float(norm == "l1"), solver="newton-cd", fit_intercept=False, tol=1e-9
    )
    expected = other.fit(differences / spread, data.labels[::2]).coef_[0] / spread
    found = np.array([*MultinomialLogit(penalty=30, norm=norm).fit(data).coefficients_.values()])
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert ((found == 0) == (expected == 0)).all()


def test_gen_linear_matches_statsmodels():
    statsmodels = pytest.importorskip("statsmodels.discrete.discrete_model")
    data = replace(TRAIN, setting="subset")
    model = GenLinear(penalty=0, holdout=0).fit(data)
    other = statsmodels.Logit(data.labels, np.column_stack([np.ones(data.n_entries), data.features]))
    plain, clustered = (
        other.fit(disp=0),
        other.fit(disp=0, cov_type="cluster", cov_kwds={"groups": data.groups[data.task_index]}),
    )
    assert model.log_likelihood_ == pytest.approx(plain.llf)
    np.testing.assert_allclose(model.estimates_[:2], [plain.params, plain.bse], rtol=1e-3)
    np.testing.assert_allclose(model.estimates_[2], clustered.bse, rtol=0.01)
    np.testing.assert_allclose(model.predict_scores(data), plain.fittedvalues, atol=1e-4)


def test_wide_shared_objects_are_never_copied_per_entry():
    rng = np.random.default_rng(0)
    objects, members = rng.normal(size=(400, 300)), rng.integers(400, size=(8000, 10))
    utility = objects[members, 0] + rng.gumbel(size=members.shape)
    data = ChoiceData.from_members(objects, members, utility == utility.max(1, keepdims=True), "singleton")
    tracemalloc.start()
    models = [
        kind(max_iterations=3).fit(data) for kind in (MultinomialLogit, GeneralizedNestedLogit, MixedLogit)
    ]
    for model in [*models, ContextLogit(rank=3, max_iterations=3, test=False).fit(data)]:
        model.predict_scores(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < members.size * 300 * 8 / 3
    shared = data.take(np.arange(2000))
    copied = replace(shared, objects=shared.features, members=np.arange(shared.n_entries))
    np.testing.assert_allclose(*(MultinomialLogit().fit(d).estimates_ for d in (shared, copied)), atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "options", "without", "message"),
    [
        (MultinomialLogit, {"penalty": -1}, None, "`penalty` must be at least 0"),
        (MultinomialLogit, {"base": "z"}, None, "Unknown `base` alternative 'z'"),
        (MultinomialLogit, {"constants": True}, "object_ids", "Name their column with `object`"),
        (MultinomialLogit, {"fixed": {"x11": 1}}, None, "Did you mean 'x1'"),
        (MultinomialLogit, {"fixed": ["x1"]}, None, "must give numbers by name"),
        (MultinomialLogit, {"cross": ["x1"]}, None, "vary only between tasks"),
        (MultinomialLogit, {"cross": "x1"}, None, "true or a list"),
        (NestedLogit, {"nests": 0}, None, "`nests` must be a number"),
        (NestedLogit, {"nests": {"one": ["a", "z"]}}, None, "Unknown alternative in `nests`: 'z'"),
        (NestedLogit, {"nests": {"one": "a"}}, None, "must be a list"),
        (NestedLogit, {"nests": CROSSED}, None, "generalized-nested-logit"),
        (MixedLogit, {"random": "x1"}, None, "list of features"),
        (MixedLogit, {"random": ["x11"]}, None, "Did you mean 'x1'"),
        (MixedLogit, {"random": "all", "draws": 10**6}, None, "Lower `draws`"),
        (MixedLogit, {"per": "person"}, "groups", "Name their column with `group`"),
    ],
)
def test_mistakes_name_their_fix(kind, options, without, message):
    with pytest.raises(InputError, match=message):
        kind(**options).fit(replace(TRAIN, **{without: None} if without else {}))
