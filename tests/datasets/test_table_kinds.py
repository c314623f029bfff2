"""Weights, counts, outside options, padding, item ids and test files, against fits by SciPy."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from choicebench.datasets import InputError, read_table
from choicebench.datasets.folds import Folds
from choicebench.datasets.tables import Table, entry_ids
from choicebench.harness import run
from choicebench.harness.predict import predict
from choicebench.learners import MultinomialLogit
from choicebench.learners.saving import save_model

ROLES = {"task": "task", "object": "alt", "choice": "choice"}


def shop(tasks=150, alternatives="abc", seed=0):
    rng = np.random.default_rng(seed)
    task = np.arange(tasks).repeat(len(alternatives))
    frame = pd.DataFrame({"task": task, "alt": list(alternatives) * tasks})
    frame["price"], frame["size"] = rng.uniform(1, 4, (2, len(frame))).round(2)
    utility = 0.5 * frame["size"] - frame.price + rng.gumbel(size=len(frame))
    return frame.assign(choice=(utility == utility.groupby(task).transform("max")).astype(int))


def scipy_fit(x, task, amounts):
    """The logit's log-likelihood and coefficients, where a row was chosen `amounts` times."""
    x, amounts, task = np.asarray(x, float), np.asarray(amounts, float), pd.factorize(task)[0]

    def loss(beta):
        utility = x @ beta
        return amounts @ (np.log(np.bincount(task, np.exp(utility)))[task] - utility)

    result = minimize(loss, np.zeros(x.shape[1]), jac="3-point")
    return -result.fun, result.x


def assert_fits(data, expected, names=("price", "size")):
    model = MultinomialLogit(penalty=0).fit(data)
    assert model.log_likelihood_ == pytest.approx(expected[0], abs=1e-3)
    assert [model.coefficients_[name] for name in names] == pytest.approx(expected[1], abs=2e-3)


@pytest.fixture
def predicted(tmp_path):
    def predicted(data, new):
        save_model(MultinomialLogit().fit(data), tmp_path / "model.safetensors")
        return predict(tmp_path / "model.safetensors", new)

    return predicted


def test_a_weight_counts_like_copies():
    frame = shop().eval("w = task % 3")
    data = read_table(frame, **ROLES, weight="w")
    assert (len(data), data.feature_names) == (100, ("price", "size"))
    assert "Left out 50 tasks of weight 0." in data.notes
    expected = scipy_fit(frame[["price", "size"]], frame.task, frame.choice * frame.w)
    assert_fits(data, expected)
    copied = pd.concat([frame.query("w > 0"), frame.query("w == 2").eval("task = task + 1000")])
    assert_fits(read_table(copied.drop(columns="w"), **ROLES), expected)


@pytest.mark.parametrize(
    ("weights", "message"),
    [("-1", "from 0 up"), ("NULL::DOUBLE", "an empty cell"), ("price", "one weight"), ("alt", "not 'a'")],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(InputError, match=f"column 'w'.*{message}"):
        read_table(shop(), **ROLES, weight="w", derive={"w": weights})


def test_a_survey_weight_is_no_feature_but_a_products_weight_is():
    data = read_table(shop().eval("weight = task % 3 + 1"), **ROLES)
    assert data.feature_names == ("price", "size")
    assert "`weight: weight`" in " ".join(data.notes)
    assert "weight" in read_table(shop().rename(columns={"size": "weight"}), **ROLES).feature_names


def test_the_survey_weights_of_cars_us(data_dir):
    import rdata

    path = data_dir / "cars-us/cars_us.rda"
    data = read_table(path, task="obsnum", choice="choice", weight="weights")
    with pytest.warns(UserWarning, match="Missing constructor"):
        frame = rdata.read_rda(path)["cars_us"]
    assert (len(data), data.n_features, len(set(data.groups))) == (5760, 16, 384)
    names = list(data.feature_names)
    assert_fits(data, scipy_fit(frame[names], frame.obsnum, frame.choice * frame.weights), names)


@pytest.fixture
def markets():
    frame = shop(12).drop(columns="choice")
    return frame.assign(sold=np.random.default_rng(1).poisson(30 * np.exp(-frame.price)))


def test_counts_and_shares_are_weighted_tasks_that_stay_together(markets):
    data = read_table(markets, **ROLES | {"choice": "sold"})
    assert_fits(data, scipy_fit(markets[["price", "size"]], markets.task, markets.sold))
    assert (len(data), len(set(data.task_ids)), len(set(data.groups))) == (
        *[(markets.sold > 0).sum()] * 2,
        12,
    )
    share = markets.pop("sold").groupby(markets.task).transform(lambda sold: sold / sold.sum())
    for whole in (1, 100):
        data = read_table(markets.assign(choice=share * whole), **ROLES)
        assert_fits(data, scipy_fit(markets[["price", "size"]], markets.task, share))


def test_a_share_beside_the_count_gives_it_away(markets):
    markets["share"] = (markets.sold / markets.groupby("task").sold.transform("sum")).round(3)
    with pytest.raises(InputError, match=r"^'share' seems to give away the choice: [^']*$"):
        read_table(markets, **ROLES | {"choice": "sold"})


def test_few_purchases_are_no_leak():
    frame = shop(600)
    frame.loc[frame.task > 20, "choice"] = 0
    assert read_table(frame, **ROLES, outside=True).feature_names == ("price", "size", "asc_none")


def test_counts_in_a_wide_table_with_weights(markets):
    wide = markets.pivot(index="task", columns="alt")
    wide = wide.set_axis(wide.columns.map("_".join), axis=1).assign(w=2)
    data = read_table(wide, alternatives=list("abc"), choice="sold", weight="w")
    assert_fits(data, scipy_fit(markets[["price", "size"]], markets.task, 2 * markets.sold))


def test_the_outside_share_is_what_the_others_leave(markets):
    options = ROLES | {"choice": "share", "derive": {"share": "sold / 100"}, "outside": True}
    rest = (100 - markets.groupby("task").sold.sum()).reset_index().assign(none=1)
    full = pd.concat([markets, rest]).fillna({"price": 0, "size": 0, "none": 0})
    expected = scipy_fit(full[["price", "size", "none"]], full.task, full.sold / 100)
    assert_fits(read_table(markets, **options), expected, ["price", "size", "asc_none"])
    with pytest.raises(InputError, match="how many chose nothing"):
        read_table(markets, **ROLES | {"choice": "sold"}, outside="none")


def test_ranks_give_their_top_choice():
    frame = shop()
    expected = read_table(frame, **ROLES).fingerprint
    rank = (frame["size"] - 9 * frame.pop("choice")).groupby(frame.task).rank(method="first")
    assert read_table(frame.assign(choice=rank), **ROLES).fingerprint == expected
    partial = frame.assign(rank=rank.where(rank < 3))
    assert read_table(partial, **ROLES | {"choice": "rank"}).fingerprint == expected
    with pytest.raises(InputError, match="ranks count from 1"):
        read_table(frame.assign(choice=rank - 1), **ROLES, choice_type="ranks")


@pytest.mark.parametrize("rule", ["choice + 1", "task % 5 + choice", "if(task = 3, 99, 1) * choice"])
def test_other_numbers_are_never_taken_for_counts_or_ranks(rule):
    with pytest.raises(InputError, match="set `choice_type`"):
        read_table(shop(alternatives="ab"), **ROLES, derive={"choice": rule})


@pytest.mark.parametrize("yes", [1, "x", "Chosen"])
def test_ticks_beside_empty_cells(yes):
    ticked = shop().assign(choice=lambda frame: frame.choice.map({1: yes}))
    assert read_table(ticked, **ROLES).fingerprint == read_table(shop(), **ROLES).fingerprint


@pytest.fixture
def with_none():
    """The last alternative has no attributes. Returns the table, and the fit that a modeller would write."""
    frame = shop(alternatives="abcn").assign(brand=np.random.default_rng(2).choice(["P", "Q"], 600))
    frame.loc[frame.alt == "n", ["price", "size", "brand"]] = None
    x = frame[["price", "size"]].fillna(0).assign(q=frame.brand == "Q", n=frame.alt == "n")
    return frame, scipy_fit(x, frame.task, frame.choice)


def test_a_none_option_leaves_its_constant_identified(with_none):
    frame, expected = with_none
    data = read_table(frame, **ROLES, constants=["n"])
    assert_fits(data, expected, ["price", "size", "brand=Q", "asc_n"])
    assert "Missing values" not in " ".join(data.notes)
    unnamed = frame.assign(n=frame.pop("alt") == "n")
    assert_fits(
        read_table(unnamed, task="task", choice="choice"), expected, ["price", "size", "brand=Q", "n"]
    )


@pytest.mark.parametrize("layout", ["long", "unnamed", "wide", "wide with a code", "own row"])
def test_an_outside_alternative_takes_the_tasks_without_a_choice(with_none, layout):
    frame, expected = with_none
    table, options = frame[frame.alt != "n"], ROLES
    if layout == "own row":
        table = frame
    elif layout == "unnamed":
        table, options = table.drop(columns="alt"), ROLES | {"object": None}
    elif layout != "long":
        wide = table.pivot(index="task", columns="alt", values=["price", "size", "brand"]).infer_objects()
        answer = frame[frame.choice == 1].alt.replace("n", None if layout == "wide" else "n")
        table = wide.set_axis(wide.columns.map("_".join), axis=1).assign(choice=answer.to_numpy())
        options = {"alternatives": list("abc"), "choice": "choice"}
    data = read_table(table, **options, outside="n")
    assert_fits(data, expected, ["price", "size", "brand=Q", "asc_n"])


def test_the_outside_alternative_is_predicted_and_is_no_filtered_choice(with_none, predicted):
    frame = with_none[0].query("alt != 'n'")
    data = read_table(frame, **ROLES, outside="none", where="alt <> 'c'")
    assert len(data) == 150 - frame.query("alt == 'c'").choice.sum()
    found = predicted(data, frame.head(6).drop(columns="choice"))
    assert found.alt.tolist() == ["a", "b", "none"] * 2
    np.testing.assert_allclose(found.groupby("task").probability.sum(), 1)


@pytest.mark.parametrize("layout", ["blank", "nameless", "unavailable", "wide"])
def test_padding_is_not_on_offer(layout, predicted):
    frame = shop()
    absent = (frame.alt == "c") & (frame.choice == 0) & (frame.task % 2 == 0)
    expected, options = read_table(frame[~absent], **ROLES), ROLES
    frame.loc[absent, ["price", "size"]] = None
    if layout == "wide":
        frame = frame.pivot(index="task", columns="alt")
        frame = frame.set_axis(frame.columns.map("_".join), axis=1)
        options = ROLES | {"alternatives": list("abc")}
    elif layout == "nameless":
        frame.loc[absent, ["alt", "choice"]] = None
    elif layout == "unavailable":
        frame, options = (
            frame.assign(av=~absent, choice=frame.choice.mask(absent)),
            ROLES | {"available": "av"},
        )
    data = read_table(frame, **options)
    assert data.fingerprint == expected.fingerprint
    short = np.flatnonzero(data.sizes == 2)[0]
    assert predicted(data, frame.reset_index().query(f"task == {short}")).alt.tolist() == ["a", "b"]


def test_an_object_that_was_chosen_without_attributes_has_gaps():
    frame = shop()
    frame.loc[frame.index % 7 == 0, ["price", "size"]] = None
    data = read_table(frame, **ROLES)
    assert (data.n_entries, data.reading["padding"]) == (450, False)


def catalogue(items, tasks):
    rng = np.random.default_rng(0)
    offers = (rng.integers(items, size=(tasks, 1)) + np.array([0, 1, 3])) % items
    utility = rng.normal(size=items)[offers] + rng.gumbel(size=offers.shape)
    chosen = utility == utility.max(axis=1, keepdims=True)
    return pd.DataFrame({"task": np.arange(tasks).repeat(3), "alt": offers.ravel(), "choice": chosen.ravel()})


@pytest.mark.parametrize("features", [None, [], ["alt"]])
def test_item_ids_alone_are_a_category(features, predicted):
    frame = catalogue(10, 400)
    data = read_table(frame, **ROLES, features=features)
    expected = scipy_fit(pd.get_dummies(frame.alt, drop_first=True), frame.task, frame.choice)
    assert_fits(data, expected, [f"alt={item}" for item in range(1, 10)])
    found = predicted(data, pd.DataFrame({"task": 1, "alt": [3, 77]}))
    assert "not seen these levels of 'alt', and knows nothing of them: 77." in " ".join(found.attrs["notes"])


def test_numbers_that_are_ids_by_name_are_levels():
    data = read_table(shop().eval("shop_id = index % 7"), **ROLES, features=["price", "shop_id"])
    assert list(data.categories) == ["shop_id"]


def test_a_large_catalogue_takes_memory_by_rows():
    frame = catalogue(50_000, 30_000)
    tracemalloc.start()
    data = read_table(frame, **ROLES)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(data.categories["alt"]) == frame.alt.nunique() > 40_000
    assert peak < 1000 * len(frame)


def test_a_test_file_is_the_only_fold_and_its_ids_may_collide(tmp_path):
    train, test = (
        shop(40).assign(brand=["Q", "R"] * 60),
        shop(10, seed=1).assign(brand=["P", "R"] * 15, extra=1),
    )
    train.to_csv(tmp_path / "train.csv", index=False)
    test.to_csv(tmp_path / "test.csv", index=False, sep=";", decimal=",")
    entry = {"path": "train.csv", "test_path": "test.csv", **ROLES}
    fold = Folds(Table(**entry), 0, tmp_path)[0]
    assert (len(fold.train), fold.test.task_ids[0], fold.pool.n_features) == (40, "test/0", 3)
    found = entry_ids(fold.test).assign(price=fold.test.features[:, 0], brand=fold.test.features[:, 2])
    found = found.sort_values(["task", "object"])
    assert found.price.tolist() == test.price.tolist()
    assert [fold.pool.categories["brand"][int(code)] for code in found.brand] == test.brand.tolist()

    (tmp_path / "c.yaml").write_text(f"datasets: [{entry}]\nlearners: [mnl]\ntrials: 0")
    cells = run(tmp_path / "c.yaml", tmp_path / "out", serial=True, quiet=True).cells
    assert cells[["train_tasks", "test_tasks", "metric"]].to_numpy().tolist() == [[40, 10, "log_loss"]]


def test_a_test_file_is_checked_like_the_training_file():
    train, test = shop(40).eval("person = task // 4"), shop(12, seed=1).eval("person = task // 4")
    with pytest.raises(InputError, match="3 groups, such as 0, have tasks in the training and in the test"):
        read_table(train, test_path=test, **ROLES, group="person")
    with pytest.warns(UserWarning, match="3 groups"):
        read_table(train, test_path=test, **ROLES)
    with pytest.raises(InputError, match="Unknown column 'price'"):
        read_table(train, test_path=test.drop(columns="price"), **ROLES)
    with pytest.raises(InputError, match="a second object is chosen"):
        read_table(train, test_path=test.assign(choice=test.alt != "a"), **ROLES)
    with pytest.raises(InputError, match="40 of 80 tasks repeat another"):
        read_table(shop(40), test_path=shop(40), **ROLES)


@settings(max_examples=6, deadline=None)
@given(
    st.fixed_dictionaries(
        {},
        optional={
            "outside": st.just(True),
            "weight": st.just("w"),
            "features": st.sampled_from([[], ["price", "alt"], ["brand"]]),
            "where": st.just("price > 1.2"),
            "constants": st.just(["a"]),
        },
    )
)
def test_the_settled_options_read_the_same_tasks(options):
    frame = shop(40).eval("w = task % 3").eval("person = task // 4").assign(brand=["P", "Q", "Q", None] * 30)
    frame.loc[frame.task < 5, "choice"] = 0
    data = read_table(frame, **ROLES, **options)
    assert read_table(frame, **data.reading).fingerprint == data.fingerprint
