from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from context_truths import Design, simulate
from hypothesis import given, settings
from hypothesis import strategies as st

from choicebench.datasets import ChoiceData
from choicebench.datasets.generated.effects import Attraction, Compromise, Similarity
from choicebench.harness.context.columns import Columns
from choicebench.harness.context.lifts import lift_rows
from choicebench.harness.context.offers import offer_rows
from choicebench.harness.context.picture import strongest_effects
from choicebench.harness.context.situations import situation_rows
from choicebench.learners.metrics import Prediction


def predicted(data, logits):
    return Prediction(data, logits, logits > 0, logits)


class Utility:
    """Stands for a model: the sum of the features, and a bonus for the first feature in tasks of three."""

    def __init__(self, bonus=0.0):
        self.bonus = bonus

    def prediction(self, data):
        assert data.chosen is None
        x = np.nan_to_num(data.features)
        return predicted(data, x.sum(axis=1) + self.bonus * x[:, 0] * (data.sizes == 3).repeat(data.sizes))


def lifts(model, test, pool, columns):
    whole = replace(model.prediction(test.unlabelled()), data=test)
    return list(lift_rows(model, whole, pool, columns))


@pytest.mark.parametrize("setting", ["singleton", "subset"])
@pytest.mark.parametrize("kind", [Attraction, Compromise, Similarity])
def test_the_picture_names_the_planted_effect(kind, setting):
    data = kind(setting=setting).draw([], 0, 4000, 3)
    shares = {"twin-plain": predicted(data, data.features.sum(axis=1)).probabilities}
    shares["twin-context"] = data.labels.astype(float)  # on average, a perfect model
    rows = [
        pd.DataFrame(situation_rows(data, Columns.of(data), own)).assign(learner=twin)
        for twin, own in shares.items()
    ]
    effect = strongest_effects(pd.concat(rows))[0]
    assert effect.name == kind.__name__.lower()
    assert effect.with_context - effect.without_context == pytest.approx(0.15, abs=0.03)


def test_recurring_offers_get_their_weighted_observed_shares():
    members = np.tile([0, 1, 0, 1, 2], 20)
    chosen = np.tile([True, False, True, False, False, False, True, True, False, False], 10)
    data = ChoiceData(
        np.array([[1.0, 0], [0, 1], [0, -9]]),
        members,
        np.append(0, np.tile([2, 3], 20).cumsum()),
        chosen,
        "singleton",
        object_ids=np.array(["A", "B", "D"]),
        weights=np.tile([3.0, 1, 1, 1], 10),
    )
    (row,) = lifts(Utility(bonus=np.log(9)), data.take(np.arange(8)), data, Columns.of(data))
    assert (row.added[0], row.raised[0], row.beside[0], row.is_extrapolated) == ("D", "A", "B", False)
    assert (row.before, row.after) == pytest.approx((0.5, 0.9), abs=1e-3)
    assert (row.observed_before, row.observed_after, row.tasks_before, row.tasks_after) == (0.75, 1, 20, 20)


def test_a_task_smaller_than_any_in_the_data_is_marked():
    data = Compromise().draw([], 0, 50, 3)
    rows = lifts(Utility(bonus=2), data, data, Columns.of(data))
    assert rows and all(row.is_extrapolated and np.isnan(row.observed_after) for row in rows)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 5), min_size=2, max_size=12), st.integers(0, 99), st.booleans())
def test_odd_tasks_are_measured_and_a_utility_lifts_nothing(sizes, seed, has_ids):
    rng, offsets = np.random.default_rng(seed), np.append(0, np.cumsum(sizes))
    x = rng.integers(0, 3, (offsets[-1], 4)).astype(float)
    x[rng.random(x.shape) < 0.3] = np.nan
    x[:, 3] = np.resize([1, 2, np.nan], len(sizes)).repeat(sizes)
    entries = np.arange(len(x))
    ids = entries % 2 if has_ids else None
    data = ChoiceData(
        x, entries, offsets, np.isin(entries, offsets), "singleton", (), {"x3": ("a", "b", "c")}, ids
    )
    columns, test = Columns.of(data), data.take(np.arange(2))
    for row in situation_rows(test, columns, np.full(test.n_entries, 0.5)):
        assert row.predicted == row.objects / 2 and 0 <= row.chosen <= row.objects
    assert all(row.after - row.before < 1e-9 for row in lifts(Utility(), test, data, columns))
    assert all(np.isfinite(row.error) for row in offer_rows(data, test, columns))


def test_covariates_predict_only_the_offers_that_depend_on_them():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(2000, 3, 4))
    x[:, :, 2:] = x[:, :1, 2:]
    x[:, :, 0] += x[:, :, 3]
    data = ChoiceData.from_arrays(x, None, "subset", feature_names=("price", "size", "age", "income"))
    price, size = offer_rows(data.take(np.arange(1500)), data.take(np.arange(1500, 2000)), Columns.of(data))
    assert price.covariate == "income" and 0.55 < 1 - price.error / price.variation < 0.75
    assert abs(1 - size.error / size.variation) < 0.02
    plain = simulate("linear", Design(0, 100))
    assert not list(offer_rows(plain, plain, Columns.of(plain)))
