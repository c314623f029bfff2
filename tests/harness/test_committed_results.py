"""The results in the repository: their tables, their configs, and what a user can do with them."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
import yaml

from choicebench.harness import load_results, run
from choicebench.harness.cli import main
from choicebench.harness.context.verdict import verdicts
from choicebench.harness.planning.request import Request
from choicebench.harness.planning.resolved import resolved_config
from choicebench.harness.report.analysis.selection import Selection
from choicebench.harness.report.contents import build_sections
from choicebench.harness.report.page.formats import as_markdown
from choicebench.harness.report.page.parts import Table
from choicebench.harness.thesis.comparison import compare, main_rows

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "results"
FOLDERS = sorted(path.parent.name for path in RESULTS.glob("*/cells.parquet"))
ARENA, CHAPTER_6 = RESULTS / "arena", RESULTS / "workstation-ch6"


@pytest.mark.parametrize("name", FOLDERS)
def test_the_committed_results_open_whole_and_agree_with_their_tables(name):
    results = load_results(RESULTS / name)
    assert results.complete
    assert set(results.metrics["cell_id"]) == set(results.cells["cell_id"])
    assert results.lifts.empty, "These rows quote the data, which stays out of the repository."
    sections = build_sections(Selection.of(results))
    tables = [part for section in sections for part in section.parts if isinstance(part, Table)]
    committed = {path.stem: path.read_text("utf-8") for path in (RESULTS / name).glob("report/tables/*.md")}
    assert committed == {table.name: as_markdown(table) for table in tables}, "Run `make results`."


@pytest.mark.parametrize(
    "name", ["arena", *(name for name in FOLDERS if name.startswith(("workstation", "beyond")))]
)
def test_the_shipped_config_is_the_one_that_ran(name):
    stored, shipped = (
        yaml.safe_load(resolved_config(Request.of(config).plan, Path.cwd()))
        for config in (RESULTS / name / "config.yaml", name)
    )
    assert stored == shipped


def test_as_many_published_scores_are_reached_as_the_readme_says():
    names = ("ch6", "ch5-singleton", "ch5-subset", "mq2008")
    runs = [load_results(RESULTS / f"workstation-{name}") for name in names]
    compared = [compare(Selection.of(results)) for results in runs]
    outcomes = pd.concat(rows.loc[main_rows(rows), "verdict"] for rows in compared)
    reached = outcomes.isin(["matches", "above"]).sum()
    assert reached >= 125
    assert f"{reached} of the {len(outcomes)} published scores" in (ROOT / "README.md").read_text("utf-8")


def test_the_docs_give_the_stored_verdict_of_every_arena_dataset():
    page = re.sub(r"[*†]", "", (ROOT / "docs/context.md").read_text("utf-8")).replace("\N{MINUS SIGN}", "-")
    datasets = load_results(ARENA).cells["dataset"].unique().tolist()
    found = verdicts(load_results(RESULTS / "arena-context"), datasets)
    assert len(found) == 18
    for each in found:
        assert (
            f"| `{each.dataset}` | {each.verdict} | {each.gain:.4f} ({each.low:.4f}, {each.high:.4f})" in page
        )


# Another kind of processor rounds otherwise, which training amplifies.
@pytest.mark.parametrize(("learner", "tolerance"), [("pairwise-svm", 1e-3), ("ranknet", 0.01)])
def test_a_cell_run_again_from_its_stored_config_gives_its_score(tmp_path, learner, tolerance):
    part = {"datasets": ["dtlz5"], "learners": [learner], "folds": 1}
    again = run(CHAPTER_6 / "config.yaml", tmp_path, serial=True, quiet=True, **part)
    keys = ["dataset", "learner", "fold", "metric"]
    both = again.metrics.merge(load_results(CHAPTER_6).metrics, on=keys).query("metric == 'a_mean'")
    assert both["value_x"].item() == pytest.approx(both["value_y"].item(), abs=tolerance)


@pytest.mark.parametrize("learner", ["ranknet", "dominance-net"])
def test_a_network_fitted_again_with_its_stored_parameters_gives_its_score(tmp_path, learner):
    stored, cell = load_results(CHAPTER_6), "dataset == 'dtlz5' and learner == @learner and fold == 0"
    params = json.loads(stored.cells.query(cell)["params"].item())
    params = {
        name: value for name, value in params.items() if name not in ("seed", "metric", "threshold_metric")
    }
    entry = {"name": learner, "params": params, "trials": 0}
    config = tmp_path / "again.yaml"
    config.write_text(yaml.safe_dump({"extends": "workstation-ch6", "learners": [entry], "folds": 1}))
    again = run(config, tmp_path / "out", serial=True, quiet=True, datasets=["dtlz5"])
    rows = f"{cell} and metric == 'a_mean'"
    expected = stored.metrics.query(rows)["value"].item()
    assert again.metrics.query(rows)["value"].item() == pytest.approx(expected, abs=0.01)


def test_a_plugin_joins_the_committed_tables_without_a_rerun(project):
    config = project.folder / "mine.yaml"
    config.write_text(yaml.safe_dump({"extends": "workstation-ch6", "learners": [project.ridge()]}))
    assert main(["run", str(config), "--serial", "--datasets", "zdt1", "--out", str(project.out)]) == 0
    assert set(load_results(project.out).cells["learner"]) == {"ridge"}
    assert main(["report", str(CHAPTER_6), str(project.out), "--out", str(project.folder / "report")]) == 0
    table = pd.read_csv(project.folder / "report/tables/a_mean.csv").query("dataset == 'zdt1'")
    assert set(table["learner"]) == {"ridge", *load_results(CHAPTER_6).cells["learner"]}
    assert (table["folds"] == 5).all()


def test_a_plugin_joins_the_arena_s_leaderboard_without_a_rerun(project, data_dir):
    config, report = project.folder / "mine.yaml", project.folder / "report"
    config.write_text(yaml.safe_dump({"extends": "arena", "learners": [project.ridge()]}))
    part = ["--datasets", "swissmetro,sfwork"]
    assert (
        main(["run", str(config), "--serial", "--data-dir", str(data_dir), "--out", str(project.out), *part])
        == 0
    )
    assert set(load_results(project.out).cells["learner"]) == {"ridge"}
    assert main(["report", str(ARENA), str(project.out), "--out", str(report), *part]) == 0
    board = pd.read_csv(report / "tables/leaderboard-singleton-log_loss.csv", index_col="learner")
    assert {"ridge", "auto", "mnl"} <= set(board.index)
    assert board.loc["ridge", "low"] < board.loc["ridge", "gain"] < board.loc["ridge", "high"]
    duels = pd.read_csv(report / "tables/against.csv").query("learner == 'ridge'")
    assert duels[["dataset", "folds"]].to_numpy().tolist() == [["swissmetro", 5], ["sfwork", 5]]
