"""The user's cache folder: generated data, loaded databases and reference answers.

An entry is a folder whose name says all that it was made from. It appears whole or not at all, so
a killed process leaves nothing that a later one would trust, and any entry may be deleted.
"""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable
from pathlib import Path

import platformdirs


def root() -> Path:
    return Path(os.environ.get("CROSSWIND_CACHE") or platformdirs.user_cache_dir("crosswind"))


def entry(name: str, build: Callable[[Path], object]) -> Path:
    """The folder `name` of the cache, which `build` fills if it is not there yet."""
    folder = root().absolute() / name
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.with_name(f".{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():  # Another process may have built it while this one waited.
            partial = folder.with_name(f".{folder.name}.partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            try:
                build(partial)
                partial.rename(folder)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return folder


def digest(*parts: str | bytes) -> str:
    """A short name for the given content."""
    state = hashlib.sha256()
    for part in parts:
        state.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return state.hexdigest()[:16]
