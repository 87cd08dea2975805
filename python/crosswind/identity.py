"""Which build of Crosswind is running, by content: a version number would miss local changes."""

import re
from pathlib import Path

from crosswind import cache


def layer_files() -> dict[str, Path]:
    """The engine's shared libraries that this process has loaded, by layer."""
    found = re.findall(r"(/.*/libcrosswind_(\w+)\.so)", Path("/proc/self/maps").read_text())
    return {layer: Path(file) for file, layer in sorted(found)}


def storage_digest() -> str:
    """Of the code that decides what a load writes."""
    files = layer_files()
    return cache.digest(*(files[layer].read_bytes() for layer in ("core", "storage", "catalog")))


def build_digest() -> str:
    """Of the engine and of the code that times it."""
    sources = sorted(Path(__file__).parent.glob("engines/*.py"))
    return cache.digest(*(file.read_bytes() for file in [*layer_files().values(), *sources]))
