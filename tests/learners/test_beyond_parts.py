"""The new learners' parts, each against an independent definition."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pymoo.util.nds.non_dominated_sorting import find_non_dominated
from scipy.special import expit, logit

from choicebench.learners import find_learner
from choicebench.learners.beyond.dominance_net import undominated_logits
from choicebench.learners.beyond.trees import within_task_features
from choicebench.learners.neural.embeddings import PiecewiseLinear, embedding_knots
from choicebench.learners.neural.soap import BETAS, Soap

SEEDS = st.integers(0, 10**6)


def logits_of(z, slack=0.0):
    slacks = torch.full((z.shape[1],), slack, dtype=z.dtype)
    return undominated_logits(z[None], slacks, torch.ones(1, len(z), dtype=torch.bool))[0]


@given(SEEDS, st.integers(2, 6), st.integers(1, 4), st.floats(-1, 1))
def test_dominance_logits_follow_the_formula(seed, size, dimensions, slack):
    z = np.random.default_rng(seed).normal(size=(size, dimensions))
    chosen = np.ones(size)
    for i, j in itertools.permutations(range(size), 2):
        chosen[i] *= 1 - expit(z[j] - z[i] + slack).prod()
    np.testing.assert_allclose(logits_of(torch.tensor(z), slack), logit(chosen), atol=1e-7)


@given(SEEDS, st.integers(1, 20), st.integers(1, 5))
def test_sharp_utilities_choose_pymoos_front_with_finite_gradients(seed, size, dimensions):
    values = np.random.default_rng(seed).normal(size=(size, dimensions))
    z = torch.tensor(1e7 * values, dtype=torch.float32, requires_grad=True)
    logits = logits_of(z)
    logits.sum().backward()
    assert set(np.flatnonzero(logits > 0)) == set(find_non_dominated(-values))
    assert logits.isfinite().all() and z.grad.isfinite().all()


@given(SEEDS, st.integers(2, 40))
def test_the_embedding_starts_at_zero_and_interpolates_like_numpy(seed, bins):
    rng = np.random.default_rng(seed)
    objects = np.column_stack([rng.integers(2, size=500), rng.normal(size=500)])
    columns, knots = embedding_knots(objects, bins)
    assert columns == [1]
    embedding = PiecewiseLinear(columns, knots, channels=1)
    x = torch.tensor(2 * objects[None], dtype=torch.float32)  # in part beyond the outer knots
    assert torch.equal(embedding(x), torch.zeros(1, 500, 1))
    with torch.no_grad():
        embedding.weights.copy_(torch.tensor(rng.normal(size=embedding.weights.shape)))
        expected = np.interp(
            x[0, :, 1].numpy(), knots[0], (embedding.weights @ embedding.splines)[0, 0].numpy()
        )
        np.testing.assert_allclose(embedding(x)[0, :, 0], expected, atol=1e-4)


def test_a_feature_with_few_values_gets_a_finite_embedding_for_each():
    objects = np.repeat([0.0, 1.0, 5.0], [800, 100, 100])[:, None]
    embedding = PiecewiseLinear(*embedding_knots(objects, 32), channels=1)
    torch.nn.init.ones_(embedding.weights[..., ::3])
    values = embedding(torch.tensor([[[0.0], [1.0], [5.0]]]))[0, :, 0]
    assert values.isfinite().all() and len(values.unique()) == 3


@pytest.mark.parametrize(
    ("learner", "shape", "bins"),
    [
        ("ranknet", (300_000, 2), 128),
        ("ranknet", (20_000, 6), 13),
        ("ranknet", (10_000, 40), 0),
        ("dominance-net", (300_000, 2), 512),
        ("dominance-net", (20_000, 6), 26),
    ],
)
def test_the_size_of_the_data_decides_the_bins(learner, shape, bins):
    objects = np.random.default_rng(0).random(shape)
    columns, knots = embedding_knots(objects, find_learner(learner).bins_by_size)
    assert (knots.shape[1] - 1 if columns else 0) == bins


def test_soap_solves_a_badly_conditioned_problem_that_holds_adamw_back():
    generator = torch.Generator().manual_seed(0)
    rotation = torch.linalg.qr(torch.randn(12, 12, generator=generator)).Q
    inputs = rotation * torch.logspace(0, -1.5, 12)
    target, errors = torch.randn(6, 12, generator=generator), []
    for rotates in (True, False):
        weight = torch.nn.Parameter(torch.zeros(6, 12))
        soap = Soap([weight], weight_decay=0)
        adam = torch.optim.Adam(soap.rotated if rotates else [weight], lr=0.03, betas=BETAS)
        for step in range(1, 601):
            weight.grad = (weight.detach() - target) @ inputs @ inputs.T
            if rotates:
                soap.step(adam, torch.tensor(0.03))
                soap.refresh(adam, step)
            else:
                adam.step()
        errors.append((weight - target).norm().item())
    assert errors[0] < errors[1] / 10


def test_soap_treats_matrices_alike_whether_they_are_alone_stacked_or_packed():
    gradients = torch.randn(25, 3, 4, 6, generator=torch.Generator().manual_seed(0))

    def trained(weights, gradients):
        soap = Soap(weights, weight_decay=0.5)
        adam = torch.optim.Adam(soap.rotated, lr=0.01)
        for step, parts in enumerate(gradients, start=1):
            for weight, part in zip(weights, parts, strict=True):
                weight.grad = part
            soap.step(adam, torch.tensor(0.01))
            soap.refresh(adam, step)
        return torch.stack(weights).squeeze()

    alone = torch.stack([trained([torch.ones(4, 6)], gradients[:, [place]]) for place in range(3)])
    torch.testing.assert_close(trained([torch.ones(4, 6) for _ in range(3)], gradients), alone)
    torch.testing.assert_close(trained([torch.ones(3, 4, 6)], gradients[:, None]), alone)


@pytest.mark.parametrize("name", ["dominance-net", "set-attention"])
def test_soap_does_not_amplify_one_unit_of_rounding(make_tasks, name):
    data = make_tasks([5] * 160, "subset")
    x = data.objects.astype(np.float32)
    nudged = np.where(np.random.default_rng(0).random(x.shape) < 0.5, np.nextafter(x, 9), x)
    learner = find_learner(name)(epochs=1, batch_size=16, holdout=0, device="cpu")
    first, second = (learner.fit(replace(data, objects=rows)).predict_scores(data) for rows in (x, nudged))
    assert 0 < np.abs(first - second).max() < 2e-4  # after ten steps


@given(SEEDS, st.integers(1, 12))
def test_within_task_features_match_pandas_and_ignore_the_order_exactly(seed, size):
    rng = np.random.default_rng(seed)
    x = rng.integers(4, size=(size, 2)) / 10
    frame, order = pd.DataFrame(x), rng.permutation(size)
    offset = frame - frame.mean()
    distance = np.hypot(offset[0], offset[1] / 2)
    expected = np.column_stack([x, offset, (frame.rank() - 0.5) / size, distance, np.full(size, size)])
    features, reordered = within_task_features(np.stack([x, x[order]]), np.array([1.0, 2.0]))
    np.testing.assert_allclose(features, expected, atol=1e-12)
    np.testing.assert_array_equal(reordered, features[order])


@pytest.mark.parametrize("dimensions", [2, 12, 16])
def test_an_untrained_dominance_net_is_unsure_whatever_its_dimensions(dimensions):
    slack = find_learner("dominance-net")(dimensions=dimensions).build(3).slack
    logits = undominated_logits(torch.zeros(1, 10, dimensions), slack, torch.ones(1, 10, dtype=torch.bool))
    assert logits.sigmoid()[0].tolist() == pytest.approx([0.94**9] * 10, abs=1e-4)
