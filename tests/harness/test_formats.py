"""What a release has stored must open in every later one."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from choicebench.datasets import InputError
from choicebench.harness import load_results
from choicebench.harness.cli import main
from choicebench.harness.predict import predict
from choicebench.learners import load_model

RESULTS = Path(__file__).with_name("results-v1")
MODELS = Path(__file__).with_name("models-v1")
EXPECTED = json.loads((MODELS / "scores.json").read_text())


@pytest.mark.parametrize("name", [path.stem for path in sorted(RESULTS.glob("*.parquet"))])
def test_results_of_format_1_open_with_every_stored_value(name):
    stored, results = pd.read_parquet(RESULTS / f"{name}.parquet"), load_results(RESULTS)
    assert results.complete
    pd.testing.assert_frame_equal(getattr(results, name)[stored.columns], stored, check_dtype=False)


def test_results_of_format_1_report_the_scores_that_they_reported(tmp_path):
    assert main(["report", str(RESULTS), "--out", str(tmp_path)]) == 0
    assert (
        "| kursawe     | **0.914**     | 0.804  |" in (tmp_path / "tables/main-subset-a_mean.md").read_text()
    )


@pytest.mark.parametrize("name", EXPECTED)
def test_models_of_format_1_give_the_scores_that_they_gave(make_tasks, name):
    model = load_model(MODELS / f"{name}.safetensors")
    scores = model.predict_scores(make_tasks([2, 4], model.setting_, seed=1))
    assert scores == pytest.approx(EXPECTED[name], rel=1e-3, abs=1e-4)


def test_a_plugin_s_model_of_format_1_predicts_a_table_until_its_code_changes(tmp_path):
    folder = Path(shutil.copytree(MODELS / "plugin", tmp_path / "plugin"))
    (tmp_path / "new.csv").write_text("case;alt;cost;kind\n1;a;0,5;x\n1;b;-2,25;y\n")
    frame = predict(folder / "scaled.safetensors", tmp_path / "new.csv")
    assert frame["score"].tolist() == pytest.approx([0.458375 * 0.5, 0.458375 * -2.25])
    assert frame["chosen"].tolist() == [True, False]

    (folder / "scaled_parts/sign.py").write_text("SIGN = -1\n")
    with pytest.raises(InputError, match="has changed"):
        load_model(folder / "scaled.safetensors")
