import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDERS = ("configs", "datasets", "harness", "learners")


def test_the_wheel_holds_every_file_and_runs_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    expected = {f"choicebench/{path.relative_to(source)}" for path in source.glob("*/**/*") if path.is_file()}
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", source], check=True, capture_output=True
    )
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert expected <= set(wheel.namelist())
        wheel.extractall(tmp_path / "site")

    # An installed package that offers a learner through an entry point.
    (tmp_path / "site/cheap.py").write_text(
        "from choicebench.learners import AllPositive\nclass Cheap(AllPositive): ..."
    )
    (info := tmp_path / "site/cheap-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: cheap\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[choicebench.learners]\ncheap = cheap:Cheap\n")
    (tmp_path / "mine.yaml").write_text(
        "extends: quick\nlearners: [cheap, pairwise-svm]\nfolds: 1\ntrials: 1"
    )

    program = "import sys; from choicebench.harness import cli; print(cli.__file__); sys.exit(cli.main())"
    finished = subprocess.run(
        [sys.executable, "-c", program, "run", "mine.yaml"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stderr + finished.stdout
    assert finished.stdout.startswith(str(tmp_path / "site"))
    assert (tmp_path / "runs/mine/metrics.parquet").exists()
