"""Writes libFuzzer's dictionary and first corpus into a folder, from our sources and our tests."""

import hashlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[2]

# Keywords, operators, and the names of functions and types are the short strings in these folders.
WORD = re.compile(r'"([\w<>=!~|:*]{2,24})"', re.ASCII)
WORD_FOLDERS = ["sql", "functions", "expression"]

SQLLOGICTEST = re.compile(r"^(?:statement|query).*\n((?:(?!----).+\n)+)", re.MULTILINE)
PLAN_TEST = re.compile(r"^(?:physical_)?plan.*\n((?:(?!----).+\n)+)", re.MULTILINE)
DEFINITION = re.compile(r"create (?:\w+ )*?(?:table|view) (\w+)", re.IGNORECASE)


def dictionary() -> str:
    sources = (path for folder in WORD_FOLDERS for path in (ROOT / folder).rglob("*.cpp"))
    words = {word for path in sources for word in WORD.findall(path.read_text())}
    return "".join(f'" {word} "\n' for word in sorted(words))


def scripts(statements: list[str]) -> Iterator[str]:
    """Each statement after the definitions that it needs, so that it gets through the binder."""
    definitions: dict[str, list[str]] = {}
    for statement in statements:
        named = [name for name in re.findall(r"\w+", statement) if name in definitions]
        needed = [*dict.fromkeys(each for name in named for each in definitions[name]), statement]
        if defined := DEFINITION.search(statement):
            definitions[defined[1]] = needed
        yield ";\n".join(needed)


def seeds() -> Iterator[str]:
    for path in (ROOT / "tests/sqllogictest").glob("*.slt"):
        yield from scripts(SQLLOGICTEST.findall(path.read_text()))
    schema = (ROOT / "tests/plans/schema.sql").read_text().split(";")
    for path in (ROOT / "tests/plans").glob("*.txt"):
        yield from scripts(schema + PLAN_TEST.findall(path.read_text()))


def main(folder: Path) -> None:
    (folder / "sql.dict").write_text(dictionary())
    (folder / "corpus").mkdir(exist_ok=True)
    for seed in map(str.encode, seeds()):
        (folder / "corpus" / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
