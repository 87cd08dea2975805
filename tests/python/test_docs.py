"""The docs describe the product as it is."""

import re
from pathlib import Path

import pytest

from crosswind.settings_page import settings_page
from crosswind.sweep.spec import cases_of, contenders_of, read_spec

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(language):
    return [
        pytest.param(text, id=page.name)
        for page in PAGES
        for text in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)
    ]


def test_the_settings_page_is_current():
    remedy = "run: .venv/bin/python -m crosswind.settings_page > docs/settings.md"
    assert (ROOT / "docs/settings.md").read_text() == settings_page(), remedy


@pytest.mark.parametrize("text", examples("python"))
def test_python_examples_run(text, tmp_path, monkeypatch, capsys):
    """Each `print(...)  # TEXT` must print that text."""
    monkeypatch.chdir(tmp_path)
    exec(text, {})
    promised = re.findall(r"print\(.*\)  # (.*)", text)
    assert capsys.readouterr().out.splitlines() == promised


@pytest.mark.parametrize("text", examples("toml"))
def test_spec_examples_are_valid(text, tmp_path):
    (tmp_path / "spec.toml").write_text(text)
    spec = read_spec(tmp_path / "spec.toml")
    assert contenders_of(spec) and cases_of(spec)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
