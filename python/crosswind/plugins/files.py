"""Plug-in files: shared libraries, and Python files that define `register(connection)`."""

import functools
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from crosswind import cache
from crosswind.errors import PluginError, summary

File = str | os.PathLike[str]
Files = File | Iterable[File]  # A string may hold several, as PATH does.


def paths_of(files: Files) -> list[Path]:
    """Absolute, and each once."""
    if isinstance(files, str):
        files = filter(None, files.split(os.pathsep))
    elif isinstance(files, os.PathLike):
        files = [files]
    return list(dict.fromkeys(Path(file).expanduser().absolute() for file in files))


def digest_of(file: Path) -> str:
    try:
        return cache.digest(file.read_bytes())
    except OSError as error:
        raise PluginError(f"cannot load plug-in {file}: {error.strerror}") from None


def run_register(file: Path, connection: object) -> None:
    """The file's top level runs once in a process, and again only if it has changed."""
    digest = digest_of(file)
    try:
        _register_of(file, digest)(connection)
    except (Exception, SystemExit) as error:
        raise PluginError(f"cannot load plug-in {file}: {summary(error)}") from error


@functools.cache
def _register_of(file: Path, digest: str) -> Callable[[Any], object]:
    module = ModuleType(f"crosswind_plugin_{digest}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module  # Where dataclasses and pickle look for it.
    if str(file.parent) not in sys.path:  # It may import its neighbours, as a script may.
        sys.path.append(str(file.parent))
    # Not by an import, whose cached bytecode misses an edit within the same second.
    exec(compile(file.read_bytes(), file, "exec", dont_inherit=True), module.__dict__)
    if not callable(register := module.__dict__.get("register")):
        raise PluginError("it has no entry point; define register(connection)")
    return register  # type: ignore[no-any-return]
