"""The docs describe the product as it is."""

import re
import shutil
from pathlib import Path

import pytest
import typer

from crosswind.cli import app
from crosswind.settings_page import settings_page
from doc_examples import Reader, examples_on

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("workloads/*/README.md")]
EXAMPLES = [example for page in PAGES for example in examples_on(page)]
RUN, QUOTED = {"python", "sh", "sql", "toml"}, {"cmake", "cpp"}
MOST_NOT_RUN = 13

OPTION = re.compile(r"(?<![\w-])--?[a-z][\w-]*")
# Of a pair such as --time and --no-time, the second is the one worth typing.
OPTIONS = {
    name: {
        spelling
        for option in command.params
        for spelling in option.secondary_opts or option.opts
        if OPTION.match(spelling)
    }
    for name, command in typer.main.get_command(app).commands.items()
}


def runnable(page):
    return [each for each in examples_on(page) if each.language in RUN and not each.reason_not_run]


def name_of(page):
    return str(page.relative_to(ROOT))


def code_on(page):
    """Shell examples, run or not, and all that stands in backquotes."""
    shell = [each.text.replace("\\\n", "") for each in examples_on(page) if each.language == "sh"]
    return "\n".join([*shell, *re.findall(r"`([^`\n]+)`", page.read_text())])


@pytest.mark.parametrize("page", list(filter(runnable, PAGES)), ids=name_of)
def test_the_examples_run(page, tpch_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if not any(re.search(r"crosswind load .*--db db\b", each.text) for each in runnable(page)):
        shutil.copytree(tpch_folder, "db")
    reader = Reader()
    for example in runnable(page):
        print(f"running the example at {example.place}")
        getattr(reader, example.language)(example.text)


def test_few_examples_are_left_out():
    """One that cannot run has `<!-- not run: REASON -->` on the line above it."""
    assert [each.place for each in EXAMPLES if each.language not in {*RUN, *QUOTED, "text"}] == []
    left_out = [f"{each.place}: {each.reason_not_run}" for each in EXAMPLES if each.reason_not_run]
    assert len(left_out) <= MOST_NOT_RUN, left_out


def test_cpp_and_cmake_are_quoted_from_what_is_built():
    files = [*ROOT.glob("examples/*/*"), *ROOT.glob("functions/*.cpp")]
    source = {line.strip() for file in files for line in file.read_text().splitlines()}
    quoted = "".join(each.text for each in EXAMPLES if each.language in QUOTED)
    lines = {line.strip() for line in quoted.splitlines()}
    assert {line for line in lines - source if not line.startswith("//")} == set()


@pytest.mark.parametrize(
    ("page", "example"),
    [("tutorial-estimator.md", "textbook.py"), ("tutorial-sip.md", "best_filter.cpp")],
)
def test_a_tutorial_holds_all_of_its_example(page, example):
    blocks = [each.text.partition("\n") for each in examples_on(ROOT / "docs" / page)]
    [code] = [rest for first, _, rest in blocks if first.endswith(f" {example}")]
    assert code == (ROOT / "examples/plugins" / example).read_text()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_commands_options_and_targets_exist(page):
    code = code_on(page)
    for command, rest in re.findall(
        r"^(?:\S*bin/)?crosswind (\w+)([^#\"'\n]*)", code, re.MULTILINE
    ):
        assert set(OPTION.findall(rest)) <= {"--help", *OPTIONS[command]}
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"^make ([a-z][\w-]*)", code, re.MULTILINE)) <= set(targets)


@pytest.mark.parametrize("command", OPTIONS)
def test_the_command_page_has_every_option(command):
    page = (ROOT / "docs/command.md").read_text()
    [usage] = re.findall(rf"^\| `crosswind {command}\b(.*?)` \|", page, re.MULTILINE)
    assert set(OPTION.findall(usage)) == OPTIONS[command]


def test_the_settings_page_is_current():
    remedy = "run: .venv/bin/python -m crosswind.settings_page > docs/settings.md"
    assert (ROOT / "docs/settings.md").read_text() == settings_page(), remedy


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
