"""Loads the native module, and says what it was built from."""

import json
from pathlib import Path
from typing import TypedDict

import pyarrow  # noqa: F401 (loads Arrow for the engine, even from another site folder)

try:
    import _crosswind
except ImportError as error:
    raise ImportError(
        f"Crosswind's engine cannot be loaded: {error}. It needs the version of pyarrow that "
        "`pip check` names. Unless it came from the wheel of `make package`, it also needs the "
        "Debian packages that it was built with. In a checkout, run `make`."
    ) from None


class BuildInfo(TypedDict):
    version: str
    commit: str | None  # None if the source came without its history.
    modified: bool  # Whether tracked files differed from the commit.
    compiler: str


def build_info() -> BuildInfo:
    """What the engine was last built from."""
    file = Path(_crosswind.__file__).with_name("_crosswind.json")
    info: BuildInfo = json.loads(file.read_text())
    return info


def cmake_prefix() -> Path:
    """Where `find_package(Crosswind)` finds the headers and libraries of this build."""
    return (Path(_crosswind.__file__).parent / _crosswind.PREFIX).resolve()
