"""What reruns a cell and what does not, and results that must not be merged."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from choicebench.datasets import InputError, load_dataset
from choicebench.harness import identity, load_results, run
from choicebench.harness.cli import main
from choicebench.harness.planning.request import Request
from choicebench.learners import Learner, PairwiseSVM, load_model

BODY = """
from choicebench.learners import Learner
class Signed(Learner):
    def fit(self, data):
        if not len(data):
            raise ValueError("no tasks")
    def predict_scores(self, data):
        {}
        return {} * data.features[:, 0]
"""
# How a plugin comes by its sign: at the top of its file, within a method, the expression, and the helper's file.
IMPORTS = {
    "beside": ("import helper", "", "helper.SIGN", "plugins/helper.py"),
    "within a method": ("", "import helper", "helper.SIGN", "plugins/helper.py"),
    "a package's own file": ("import tools.part", "", "tools.SIGN", "plugins/tools/__init__.py"),
    "a computed name": (
        "import importlib; SIGN = importlib.import_module('hel' + 'per').SIGN",
        "",
        "SIGN",
        "plugins/helper.py",
    ),
    "another folder": (
        "import sys, pathlib; sys.path.insert(0, str(pathlib.Path(__file__).parents[1])); from common import shared",
        "",
        "shared.SIGN",
        "common/shared.py",
    ),
}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def auc(folder):
    return load_results(folder).metrics.query("metric == 'auc'")["value"].item()


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)


@pytest.mark.parametrize("way", IMPORTS)
def test_every_module_that_a_plugin_loads_is_part_of_it(project, capsys, way):
    top, inner, sign, helper = IMPORTS[way]
    write(project.folder / "plugins/signed.py", top + BODY.format(inner, sign))
    write(project.folder / "plugins/tools/part.py", "")
    aucs = []
    for value in ("+1", "-1"):
        write(project.folder / helper, f"SIGN = {value}\n")
        assert project.run(learners=["plugins/signed.py:Signed"]) == 0
        aucs.append(auc(project.out))
    assert aucs[0] == pytest.approx(1 - aucs[1]) != 0.5
    assert (
        "To be trained again, as the plugin's code changed: zdt1 / Signed / fold 0."
        in capsys.readouterr().err
    )


def test_the_standard_library_behind_a_link_is_no_part_of_a_plugin(tmp_path):
    (tmp_path / "python").symlink_to(sys.base_prefix)
    code = (
        "import json, pathlib; from choicebench.learners.plugins.own_code import is_own, own_modules; "
        "print(own_modules(['json']), is_own(pathlib.Path(json.__file__)))"
    )
    linked = os.environ | {"PYTHONHOME": str(tmp_path / "python")}
    assert subprocess.check_output([sys.executable, "-c", code], env=linked, text=True) == "{} False\n"


def test_a_module_that_cannot_be_known_beforehand_fails_the_cell(project):
    write(project.folder / "signed.py", BODY.format("helper = __import__('la' + 'te')", "helper.SIGN"))
    write(project.folder / "late.py", "SIGN = 1")
    assert project.run(learners=["signed.py:Signed"], folds=2) == 1
    assert load_results(project.out).cells["reason"].str.contains("Import it at the top").all()


def test_a_plugin_s_messages_rerun_nothing(project, capsys):
    for message in ("no tasks", "There is nothing to fit on."):
        write(project.folder / "signed.py", BODY.format("", "1").replace("no tasks", message))
        project.run(learners=["signed.py:Signed"])
    assert capsys.readouterr().err.count("Running") == 1


def test_none_of_our_own_files_enters_an_id():
    (spec,) = Request.of({"datasets": ["tp"], "learners": ["fate-net"]}).plan.learners
    assert (spec.plugin.files, spec.plugin.code_hash) == ({}, "")


def test_a_module_s_variables_carry_nothing_from_fold_to_fold(project):
    source = (
        BODY.format("", "1")
        + "    def details(self):\n        FITS.append(1)\n        return {'fits': len(FITS)}\n"
    )
    write(project.folder / "signed.py", "FITS = []" + source)
    project.run(learners=["signed.py:Signed"], folds=3)
    assert set(load_results(project.out).cells["details"]) == {'{"fits": 1}'}


@pytest.mark.parametrize(
    ("holder", "name", "what"),
    [
        (PairwiseSVM, "version", "learner's version"),
        (Learner, "version", "learner's version"),
        (identity, "SCORING_VERSION", "version of the scoring"),
        (identity, "SEARCH_VERSION", "version of the search"),
    ],
)
def test_a_new_version_reruns_and_never_merges_with_the_old(project, monkeypatch, capsys, holder, name, what):
    old = project.folder / "old"
    project.run(learners=["pairwise-svm"], trials=1)
    shutil.copytree(project.out, old)
    monkeypatch.setattr(holder, name, 99)
    project.run(learners=["pairwise-svm"], trials=1)
    printed = capsys.readouterr().err
    assert printed.index(f"as the {what} changed") < printed.rindex("Running 1 of 1")
    with pytest.raises(InputError, match=what):
        load_results(old, project.out)


def test_a_plugin_follows_the_versions_of_the_built_in_learners_that_it_uses(project, monkeypatch):
    write(project.folder / "signed.py", BODY.format("from choicebench.learners import PairwiseSVM", "1"))
    config = project.config(learners=["signed.py:Signed", project.ridge()])
    before = [spec.id for spec in Request.of(config).plan.learners]
    monkeypatch.setattr(PairwiseSVM, "version", 99)
    after = [spec.id for spec in Request.of(config).plan.learners]
    assert (before[0] == after[0], before[1] == after[1]) == (False, True)


def test_a_moved_folder_resumes_and_its_models_load(project, tmp_path_factory, capsys):
    rows = (f"{row // 3},{int(row % 3 == row // 3 % 3)},{row * 7 % 101}" for row in range(90))
    write(project.folder / "data/trips.csv", "\n".join(["case,pick,cost", *rows]))
    table = {"path": "data/trips.csv", "task": "case", "choice": "pick"}
    project.run(datasets=[table], learners=["ridge.py:Ridge"])
    project.run(
        "--reuse", project.out, out=project.folder / "a/b/copy", datasets=[table], learners=["ridge.py:Ridge"]
    )
    moved = Path(shutil.move(project.folder, tmp_path_factory.mktemp("elsewhere") / "moved"))
    capsys.readouterr()
    for out in (moved / "out", moved / "a/b/copy"):
        assert main(["run", str(out / "config.yaml"), "--out", str(out), "--serial"]) == 0
        (model,) = out.glob("models/*")
        assert load_model(model).weights_.shape == (1,)
        assert str(project.folder).encode() not in model.read_bytes() + (out / "config.yaml").read_bytes()
    assert "Running" not in capsys.readouterr().err


def test_a_class_from_a_notebook_runs_and_is_known_by_its_code(project, capsys):
    def defined(sign, message="no tasks"):
        names = {"__name__": "notebook", "SIGN": sign}
        exec(BODY.format(f"'{message}'", "SIGN"), names)
        return names["Signed"]

    config = {"datasets": [project.small("zdt1")], "folds": 1}
    first = run(config | {"learners": [defined(1)]}, project.out)
    before = auc(project.out)
    run(config | {"learners": [defined(1, "another docstring")]}, project.out)
    assert capsys.readouterr().err.count("Running") == 1
    run(config | {"learners": [defined(-1)]}, project.out)
    assert auc(project.out) == pytest.approx(1 - before)

    test = load_dataset("zdt1", train_tasks=120, test_tasks=60).test
    assert (
        load_model(project.out / first.cells["model"].item()).predict_scores(test) == test.features[:, 0]
    ).all()


def test_a_serial_run_shows_the_file_and_line_of_a_plugin_s_error(project, capsys):
    line = (
        project.plugin.read_text().splitlines().index('            raise KeyError("broken on purpose")') + 1
    )
    assert project.run(learners=[project.ridge(fault="raise")], trials=2) == 1
    assert f"(ridge.py, line {line})" in capsys.readouterr().out
