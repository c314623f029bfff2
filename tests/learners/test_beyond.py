"""What all of the new learners promise, and what each should be able to learn."""

import json
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from torch.overrides import TorchFunctionMode

from choicebench.datasets import ChoiceData, InputError, load_dataset
from choicebench.learners import find_learner, load_model, save_model
from choicebench.learners.metrics import score

QUICK = {
    "dominance-net": {"epochs": 1, "units": 16, "bins": 8},
    "relation-net": {"epochs": 1, "units": 8, "metric_dimensions": 2, "rounds": 2},
    "set-attention": {"epochs": 1, "head_units": 2},
    "boosted-trees": {"trees": 10, "min_leaf_objects": 5},
}
CASES = [(name, setting) for name in QUICK for setting in find_learner(name).settings]
SIZES = [1, 2, 3, 9, 10, 11, 40] * 8


@pytest.fixture(scope="module", params=CASES, ids="-".join)
def fitted(request, make_tasks):
    name, setting = request.param
    data = make_tasks(SIZES, setting)
    return find_learner(name)(**QUICK[name]).fit(data), data


def measured(model, fold, metric):
    scores = model.predict_scores(fold.test)
    return score(metric, fold.test, scores, model.decision_.choose(fold.test, scores))


def test_scores_depend_on_neither_order_nor_batch(fitted):
    model, data = fitted
    scores = model.predict_scores(data)
    shuffled = data.shuffled(np.random.default_rng(1))
    alone = np.concatenate([model.predict_scores(data.take([task])) for task in range(7)])
    assert scores.std() > 1e-3
    np.testing.assert_allclose(model.predict_scores(shuffled), scores[shuffled.members], atol=1e-4)
    np.testing.assert_allclose(alone, scores[: len(alone)], atol=1e-4)


def test_the_seed_decides_the_fit(fitted):
    model, data = fitted
    same, other = (replace(model, seed=seed).fit(data).predict_scores(data) for seed in (0, 1))
    np.testing.assert_array_equal(same, model.predict_scores(data))
    assert not np.allclose(same, other)


def test_a_saved_model_predicts_alike(fitted, tmp_path):
    model, data = fitted
    save_model(model, tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_scores(data), model.predict_scores(data))
    assert loaded.probabilistic and loaded.uses_context
    assert json.dumps(loaded.details())


def test_no_tensor_holds_all_pairs_of_a_large_task(fitted, make_tasks):
    class Largest(TorchFunctionMode):
        size = 0

        def __torch_function__(self, function, types, args=(), kwargs=None):
            result = function(*args, **(kwargs or {}))
            self.size = max(self.size, result.numel() if hasattr(result, "numel") else 0)
            return result

    model, data = fitted
    with Largest() as largest:
        scores = model.predict_scores(make_tasks([1831], data.setting))
    assert scores.shape == (1831,)
    assert largest.size < 1831**2 / 10


@pytest.mark.parametrize(("name", "setting"), CASES)
@pytest.mark.parametrize("sizes", [[1], [1] * 12, [1831, 2]], ids=["one", "ones", "huge"])
def test_fits_on_extreme_task_sizes(name, setting, sizes, make_tasks):
    model = find_learner(name)(**QUICK[name]).fit(make_tasks(sizes, setting))
    assert np.isfinite(model.predict_scores(make_tasks([1, 5], setting))).all()


@pytest.mark.parametrize(("name", "setting"), CASES)
def test_identical_objects_tie(name, setting, make_tasks):
    data = make_tasks([4] * 20, setting)
    data = replace(data, objects=np.ones_like(data.objects))
    assert np.ptp(find_learner(name)(**QUICK[name]).fit(data).predict_scores(data)) < 1e-5


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("dominance-net", {"dimensions": 0}),
        ("dominance-net", {"bins": 1}),
        ("dominance-net", {"bins": 10**6}),
        ("relation-net", {"rounds": 0}),
        ("set-attention", {"heads": 0}),
        ("boosted-trees", {"column_share": 2.0}),
        ("boosted-trees", {"ranking": "pairs"}),
    ],
)
def test_bad_parameters_are_named(name, params):
    with pytest.raises(InputError, match=next(iter(params))):
        find_learner(name)(**params)


def test_dominance_net_passes_the_published_pareto_front_score_on_a_tenth_of_the_data():
    fold = load_dataset("pareto-2d", seed=7, train_tasks=1000, test_tasks=300)
    model = find_learner("dominance-net")(epochs=8, layers=1, learning_rate=0.03).fit(fold.train)
    assert measured(model, fold, "f1") > 0.942
    assert model.embeddings(fold.test).shape == (fold.test.n_entries, model.dimensions)


@pytest.mark.parametrize(
    ("name", "params"),
    [("relation-net", {"epochs": 3}), ("set-attention", {"epochs": 3}), ("boosted-trees", {"trees": 40})],
)
def test_context_finds_the_medoid_more_often_than_any_score_without_it(name, params):
    fold = load_dataset("medoid", seed=7, train_tasks=1000, test_tasks=500)
    # The thesis's RankNet, with ten times the data, reaches 0.531.
    assert measured(find_learner(name)(**params).fit(fold.train), fold, "accuracy") > 0.7


@pytest.mark.parametrize(("setting", "ranking"), [("subset", "softmax"), ("singleton", "lambdarank")])
def test_trees_without_context_score_each_object_alone(setting, ranking, make_tasks):
    data = make_tasks([6] * 200, setting)
    model = find_learner("boosted-trees")(context=False, ranking=ranking, trees=30).fit(data)
    apart = ChoiceData.from_arrays(data.objects[:, None], None, setting)
    scores = model.predict_scores(data)
    np.testing.assert_array_equal(model.predict_scores(apart), scores)
    assert score("auc" if setting == "subset" else "top_3_accuracy", data, scores, data.chosen) > 0.9
    assert not model.uses_context
    assert model.probabilistic == (ranking == "softmax")


def test_trees_never_expand_all_tasks_that_share_wide_objects():
    rng = np.random.default_rng(0)
    objects = rng.random((200, 1128), dtype=np.float32)
    members = rng.integers(200, size=(2000, 10))
    data = ChoiceData.from_members(objects, members, np.tile(np.arange(10) == 0, (2000, 1)), "singleton")
    model = find_learner("boosted-trees")(trees=2).fit(data.take(np.arange(20)))
    tracemalloc.start()
    model.predict_scores(data)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < members.size * objects[0].nbytes / 2
