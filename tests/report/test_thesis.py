from itertools import product

import pandas as pd
import pytest

from choicebench.datasets.registry import DATASETS
from choicebench.harness.planning.config_files import load_config
from choicebench.harness.thesis.comparison import KINDS, MAIN_METRIC, compare, published
from choicebench.harness.thesis.picks import picks_section
from choicebench.harness.thesis.reproduction import reproduction_section
from choicebench.harness.thesis.thresholds import RIVALS, thresholds_section
from choicebench.learners.catalog import BUILT_IN


def under(f1, a_mean):
    return [
        {"tuned_for": "f1", "metric": "a_mean", "value": f1},
        {"tuned_for": "a_mean", "metric": "a_mean", "value": a_mean},
    ]


def table_of(section, name):
    return next(part.data for part in section.parts if part.name == name)


def test_every_published_figure_has_a_dataset_and_a_learner_of_ours():
    table = published()
    assert len(table) == 84 + 224 + 300 and not table.duplicated([*KINDS, "metric"]).any()
    assert set(table["dataset_kind"]) <= set(DATASETS) and set(table["learner_kind"]) <= set(BUILT_IN)


@pytest.mark.parametrize("name", ["thesis-ch5-singleton", "thesis-ch5-subset", "thesis-ch6"])
def test_the_reproduction_configs_depart_from_nothing(new_run, name):
    run, tables = new_run(), dict(published()[["dataset_kind", "table"]].values)
    for entry, fold in product(load_config(name).datasets, range(5)):
        kind = entry.dataset or entry.name
        run.cell(kind, "ranknet", fold, 0.5, MAIN_METRIC[tables[kind]], dataset_options=entry.model_extra)
    cells = compare(run.selection()).query("folds > 0")
    assert len(cells) == len(run.rows["cells"]) / 5 and set(cells["remarks"]) == {""}


def test_verdicts(new_run):
    run = new_run()  # RankNet on TP is published at 0.817
    cases = {
        "edge": (0.797, {}, "matches"),
        "high": (0.84, {}, "above"),
        "low": (0.79, {}, "below"),
        "sample": (0.817, {"sample": "train_tasks=50"}, "not comparable"),
        "flipped": (0.817, {"dataset_options": {"maximise": True}}, "not comparable"),
        "full": (0.817, {"dataset_options": {"train_tasks": 36_864}}, "matches"),
        "failed": (None, {"status": "failed"}, "not comparable"),
        "other-threshold": (0.817, {"threshold_metric": "a_mean"}, "not comparable"),
        "both": (0.9, {"threshold_metric": "a_mean", "thresholds": under(0.81, 0.9)}, "matches"),
        "shared": (0.817, {"shared_search": True}, "matches"),
    }
    for name, (value, columns, _) in cases.items():
        run.cell(name, "mine", value=value, dataset_kind="tp", learner_kind="ranknet", **columns)
    run.cell("tp", "ranknet", value=0.817, dataset_kind="table")
    run.cell("mq2008", "ranknet", value=0.9, metric="f1")
    cells = compare(run.selection()).query("metric in ('a_mean', 'f1')").set_index("dataset")
    assert cells["verdict"].to_dict() == {name: case[2] for name, case in cases.items()} | {"mq2008": "above"}
    assert cells.loc["both", "mean"] == 0.81 and "A-mean threshold" in cells.loc["both", "remarks"]
    assert "one search for all folds" in cells.loc["shared", "remarks"]
    assert "the thesis has subtask_size=10" in cells.loc["mq2008", "remarks"]


def test_the_published_ranking_holds_unless_a_clear_pair_is_reversed(new_run, table_6_4):
    ours = table_6_4.copy()
    ours.loc["tp", "pairwise-svm"] = 0.825  # past RankNet's 0.817 alone
    ours.loc["tp", "feta-net"] = 0.85  # past FATE, which the thesis has only 0.011 ahead
    ours.loc["zdt5", ["ranknet", "feta-net"]] = [0.7929, 0.7931]  # a tie
    run = new_run().grid(ours).cell("tp", "variant", value=0.1, learner_kind="pareto")
    section = reproduction_section(run.selection())
    assert section.findings == [
        "Table 6.4 (A-mean), 84 results. Verdicts: matches: 83, above: 1.",
        "The published ranking holds on 13 of 14 datasets.",
    ]
    orders = table_of(section, "published-order").set_index("dataset")
    assert orders.loc["tp", "reversed_in_ours"] == "pairwise-svm > ranknet"
    assert table_of(section, "published-others")["verdict"].tolist() == ["below"]


def test_a_lead_that_came_from_the_threshold_is_found_out(new_run, table_6_4):
    run = new_run()
    for (dataset, learner), value in table_6_4.drop(columns="pareto").stack().items():
        level = table_6_4.loc[dataset, "pairwise-pareto"] + 0.001
        stored = [] if learner == "pairwise-pareto" else under(value, level if learner in RIVALS else value)
        run.cell(dataset, learner, value=value, thresholds=stored)
    section = thresholds_section(run.selection())
    assert "tuned for F1" in section.findings[0] and "14 datasets? Yes" in section.findings[0]
    assert "tuned for A-mean" in section.findings[1] and "14 datasets? No" in section.findings[1]
    gains = table_of(section, "threshold-tests").groupby("threshold")["gain"].mean()
    assert round(gains["A-mean"], 6) == -0.001 and gains["F1"] > 0.1


def test_a_cell_without_the_matched_threshold_is_not_passed_off_as_matched(new_run):
    run = new_run().grid(pd.DataFrame({"pareto": [0.9], "fate-net": [0.5]}, ["tp"]))
    run.cell("tp", "ranknet", value=0.6, thresholds=under(0.6, 0.8))
    section = thresholds_section(run.selection())
    means = table_of(section, "threshold-a_mean").set_index("learner")["mean"]
    assert means.dropna().to_dict() == {"pareto": 0.9, "ranknet": 0.8}
    assert set(table_of(section, "threshold-tests")["rival"]) == {"ranknet"}


def test_the_best_learner_is_picked_in_each_fold_by_validation_alone(new_run):
    run = new_run()
    cells = {  # (validation, test) in two folds
        "ranknet": [(0.8, 0.50), (0.6, 0.9)],
        "fate-net": [(0.7, 0.99), (0.7, 0.6)],
        "dominance-net": [(0.9, 0.70), (0.9, 0.8)],
        "relation-net": [(0.1, 0.99), (0.1, 0.99)],
        "auto": [(None, 1.0), (None, 1.0)],
        "boosted-trees": [(1.0, 1.0)],  # it lacks a fold
    }
    for learner, folds in cells.items():
        for fold, (validation, test) in enumerate(folds):
            run.cell("tp", learner, fold, test, validation_score=validation)
    run.cell("zdt1", "ranknet", value=0.5, validation_score=0.5)
    (table,) = picks_section(run.selection()).parts
    assert table.rows == [
        ["tp", "A-mean", "0.992", "0.550: ranknet (1), fate-net (1)", "0.750: dominance-net"]
    ]
