from copy import deepcopy
from dataclasses import replace

import numpy as np
import plain
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import LinearSVC

from choicebench.datasets import load_dataset
from choicebench.datasets.dominance import pareto_front
from choicebench.learners import FATENet, FETANet, PairwiseSVM, RankNet, RelationNet, find_learner
from choicebench.learners.metrics import LOG_LOSS, score
from choicebench.learners.neural.averaging import Average
from choicebench.learners.neural.batching import DeviceTasks
from choicebench.learners.neural.cutting import Cut
from choicebench.learners.neural.layers import has_batch_norm
from choicebench.learners.neural.losses import softmax_cross_entropy
from choicebench.learners.neural.schedule import learning_rate
from choicebench.learners.thesis.pareto import front_margin

VARIANTS = [
    *((name, {}) for name in plain.NETWORKS),
    ("feta-net", {"activation": "relu", "layers": 1}),
    ("pareto", {"mds_weight": 0.5, "surrogate": "hinge", "dimensions": 3}),
    ("pairwise-pareto", {"mds_weight": 0.5, "layers": 3}),
    ("pairwise-pareto", {"layers": 1}),
]


def gradients(model, loss):
    return torch.cat(
        [part.flatten() for part in torch.autograd.grad(loss, list(model.network_.parameters()))]
    )


@pytest.mark.parametrize(("name", "params"), VARIANTS)
def test_losses_and_gradients_match_plain_pytorch_despite_padding(make_tasks, name, params):
    data = make_tasks([6] * 40, "subset")
    model = find_learner(name)(epochs=1, device="cpu", **params).fit(data)
    model.network_.double()
    x, chosen = torch.tensor(data.features).view(40, 6, 3), torch.tensor(data.chosen).view(40, 6)
    forward, loss = plain.NETWORKS[name]
    twin = deepcopy(model)
    plain.use_stock_layers(twin.network_)
    expected = loss(twin, forward(twin, x), x, chosen)

    padded = torch.cat([x, torch.randn(40, 3, 3).double()], dim=1)
    mask = (torch.arange(9) < 6).expand(40, -1)
    for inputs in (
        (padded, mask, torch.nn.functional.pad(chosen, (0, 3))),
        (x, torch.tensor(True).expand(40, 6), chosen),
    ):
        actual = model.loss(*inputs).mean()
        torch.testing.assert_close(actual, expected)
        torch.testing.assert_close(
            gradients(model, actual), gradients(twin, loss(twin, forward(twin, x), x, chosen))
        )


@pytest.mark.parametrize("name", ["feta-net", "fate-net", "ranknet", "pareto", "pairwise-pareto"])
def test_padding_stays_out_of_batch_normalisation(make_tasks, name):
    model = find_learner(name)(epochs=1, norm="batch", device="cpu").fit(make_tasks([2, 6, 9] * 10, "subset"))
    assert has_batch_norm(model.network_)
    model.network_.train()
    x, chosen = torch.randn(8, 5, 3), torch.arange(5).expand(8, -1) < 2
    mask = (torch.arange(7) < 5).expand(8, -1)
    padded = model.loss(
        torch.cat([x, 9 + torch.randn(8, 2, 3)], dim=1), mask, torch.nn.functional.pad(chosen, (0, 2))
    )
    torch.testing.assert_close(padded, model.loss(x, mask[:, :5], chosen), rtol=1e-4, atol=1e-4)


@given(st.integers(0, 1000), st.integers(1, 7), st.integers(1, 3))
def test_a_positive_margin_is_the_pareto_front_ties_included(seed, size, dimensions):
    z = np.random.default_rng(seed).integers(3, size=(5, size, dimensions)).astype(np.float32)
    margins = front_margin(torch.from_numpy(z), torch.ones(5, size, dtype=torch.bool))
    assert ((margins > 0).numpy() == pareto_front(z)).all()


def test_large_tasks_are_scored_in_blocks_without_changing_scores(make_tasks):
    model = FETANet(epochs=1, device="cpu").fit(make_tasks([5] * 30, "subset"))
    large = make_tasks([300], "subset", seed=1)
    expected = plain.feta(model, model.on_device(large).objects[None])
    assert model.predict_scores(large) == pytest.approx(expected[0].detach().numpy(), abs=1e-5)


@given(st.lists(st.integers(1, 150), min_size=1, max_size=60), st.booleans())
def test_pieces_hold_every_entry_once_with_little_padding(make_tasks, sizes, pairwise):
    data = make_tasks(sizes, "subset")
    tasks = DeviceTasks(
        data, data.objects.astype(np.float32), torch.device("cpu"), Cut(8192, 2**15, 1 + pairwise, 0.8)
    )
    batches = tasks.batches([np.arange(len(data))], 16, np.random.default_rng(0))
    pieces = [piece for batch in batches for piece in tasks.pieces(batch)]
    assert sorted(torch.cat([piece.entries[piece.mask] for piece in pieces]).tolist()) == list(
        range(data.n_entries)
    )
    work = sum(len(piece.mask) * piece.mask.shape[1] ** (1 + pairwise) for piece in pieces)
    assert (data.sizes ** (1 + pairwise)).sum() >= 0.8 * work


@pytest.mark.parametrize(
    ("dataset", "learner", "metric", "floor"),
    [
        ("tp", "pareto", "a_mean", 0.95),
        ("zdt2", "pairwise-pareto", "a_mean", 0.96),
        ("medoid", "feta-net", "accuracy", 0.846),
    ],
)
def test_short_fits_come_near_the_published_scores(dataset, learner, metric, floor):
    fold = load_dataset(dataset, train_tasks=3000, test_tasks=1000)
    model = find_learner(learner)(metric=metric, epochs=4).fit(fold.train)
    assert score(metric, fold.test, *model.scores_and_choices(fold.test)) > floor


def test_the_best_epoch_is_the_one_kept(make_tasks):
    validation = make_tasks([5] * 600, "singleton", seed=1)
    model = FATENet(metric="accuracy", epochs=8, learning_rate=0.05, schedule="constant").fit(
        make_tasks([5] * 40, "singleton"), validation
    )
    best = max(point["validation"] for point in model.curve_)
    assert score("accuracy", validation, *model.scores_and_choices(validation)) == best


def test_divergence_is_an_error_and_not_a_score(make_tasks):
    learner = RankNet(optimizer="sgd", learning_rate=1e12, clip_norm=None, epochs=3)
    with pytest.raises(FloatingPointError, match="diverged"):
        learner.fit(make_tasks([5] * 100, "subset"))


class Exploding(FATENet):
    """Multiplies its scores by a million in some epochs, which leaves the accuracy as it is."""

    blown_up: tuple[int, ...] = ()

    def build(self, n_features):
        network = super().build(n_features)
        network.register_buffer("epoch", torch.zeros(()))
        return network

    def utilities(self, x, mask):
        self.network_.epoch += self.network_.training  # an epoch is one step
        return super().utilities(x, mask) * (1e6 if self.network_.epoch in self.blown_up else 1)


@pytest.mark.parametrize(("blown_up", "kept"), [((), 4), ((3, 4), 2), ((1, 4), 3)])
def test_a_checkpoint_whose_loss_has_blown_up_is_not_kept(make_tasks, blown_up, kept):
    data = make_tasks([3] * 500, "singleton")
    learner = Exploding(blown_up=blown_up, metric="accuracy", epochs=4, batch_size=500, learning_rate=0)
    assert learner.fit(data, make_tasks([3] * 500, "singleton", seed=1)).best_step_ == kept


def test_a_fit_without_a_sound_checkpoint_is_an_error(make_tasks):
    with pytest.raises(FloatingPointError, match="diverged: the log-loss is"):
        Exploding(blown_up=(1, 2), epochs=2, batch_size=100, learning_rate=0).fit(
            make_tasks([3] * 99, "singleton")
        )


def test_the_gradient_of_the_softmax_does_not_push_the_level_of_large_scores():
    scores = (1e5 + torch.randn(50, 10, generator=torch.Generator().manual_seed(0))).requires_grad_()
    mask, chosen = torch.ones(50, 10, dtype=torch.bool), (torch.arange(10) == 3).repeat(50, 1)
    softmax_cross_entropy(scores, mask, chosen).sum().backward()
    assert scores.grad.sum(dim=1).abs().max() < 1e-6


class Drifted(RelationNet):
    def utilities(self, x, mask):
        return super().utilities(x, mask) + 500


def test_relation_net_pulls_the_level_of_its_scores_back(make_tasks):
    data = make_tasks([4] * 400, "singleton")
    scores, chosen = Drifted(epochs=3, learning_rate=0.04).fit(data).scores_and_choices(data)
    assert abs(scores.mean()) < 100 and score("accuracy", data, scores, chosen) > 0.5


def test_a_network_with_its_own_loss_is_calibrated(make_tasks):
    train, test = (make_tasks([5] * 1000, "subset", seed=seed) for seed in (0, 1))
    prediction = RankNet(epochs=2, batch_size=64).fit(train).prediction(test)
    assert prediction.probabilities.mean() == pytest.approx(test.chosen.mean(), abs=0.02)
    assert LOG_LOSS.value(prediction) < score("log_loss", test, prediction.scores, prediction.chosen)


def test_the_step_schedule_is_the_thesis_s():
    learner = RankNet(schedule="step", learning_rate=1, drop=0.5, drop_period=3)
    assert [learning_rate(learner, epoch, 0) for epoch in range(6)] == [1, 1, 0.5, 0.5, 0.5, 0.25]


def test_the_svm_matches_scikit_learn(make_tasks):
    data = make_tasks([4] * 50, "singleton")
    x, chosen = data.features.reshape(50, 4, 3), data.chosen.reshape(50, 4)
    differences = (x[chosen][:, None] - x)[~chosen]
    spread, signs = np.sqrt((differences**2).mean(axis=0)), np.resize([1, -1], len(differences))
    reference = LinearSVC(C=0.3, fit_intercept=False, tol=1e-10).fit(
        differences / spread * signs[:, None], signs
    )
    assert PairwiseSVM(c=0.3, tolerance=1e-7).fit(data).weights_ == pytest.approx(
        reference.coef_[0] / spread, rel=1e-4
    )


def noisy_tasks(make_tasks):
    """Choices that have nothing to do with the features, so that a network can only overfit."""
    return replace(make_tasks([3] * 120, "singleton"), objects=np.random.default_rng(1).normal(size=(360, 3)))


def test_by_default_a_network_stops_when_it_overfits(make_tasks):
    model = RankNet().fit(noisy_tasks(make_tasks))
    curve = model.learning_curve()
    best = next(point["epoch"] for point in curve if point["step"] == model.best_step_)
    assert curve[-1]["epoch"] == best + 8 < 40


@pytest.mark.parametrize(
    "params", [{"epochs": 40}, {"keep": "last"}, {"validate_every": 6}, {"patience": None}]
)
def test_a_training_that_the_user_lays_out_runs_to_its_end(make_tasks, params):
    assert RankNet(**params).fit(noisy_tasks(make_tasks)).learning_curve()[-1]["epoch"] == 40


@pytest.mark.parametrize(("keep", "share"), [("best", 0.15), ("last", 0)])
def test_only_the_best_weights_are_averaged_by_default(make_tasks, keep, share):
    data = make_tasks([3] * 60, "singleton")
    usual, stated = (
        RankNet(epochs=6, keep=keep, **params).fit(data) for params in ({}, {"averaging": share})
    )
    assert usual.predict_scores(data).tolist() == stated.predict_scores(data).tolist()


def test_the_average_takes_in_the_statistics_of_batch_normalisation():
    norm = torch.nn.BatchNorm1d(1)
    average = Average(norm, share=1)
    for step in (1, 2, 3):
        norm.running_mean.fill_(step)
        average.update(step)
    with average.applied():
        assert norm.running_mean.item() == pytest.approx(2)
