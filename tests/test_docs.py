"""`make docs` checks the links between pages. These are the things that it does not."""

import re
from pathlib import Path

import pytest

from choicebench import datasets, harness, learners
from choicebench.learners.catalog import BUILT_IN

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "results/README.md"])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_linked_files_exist(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_every_page_is_in_the_site_s_menu():
    menu = (ROOT / "mkdocs.yml").read_text("utf-8")
    assert [page.name for page in PAGES if str(page.relative_to(ROOT)) not in menu] == []


def test_the_reference_has_every_exported_name():
    described = set(re.findall(r"^::: .*\.(\w+)$", (ROOT / "docs/reference.md").read_text("utf-8"), re.M))
    on_their_own_pages = {target.partition(":")[2] for target in BUILT_IN.values()} | {"CHECKS"}
    assert {*datasets.__all__, *harness.__all__, *learners.__all__} - on_their_own_pages <= described
