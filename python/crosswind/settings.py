"""Settings as Python sees them. All that is known of them comes from the engine's declarations.

Plug-ins add values, so their files travel with the settings, under a key of their own.
"""

import functools
import os
from collections.abc import Mapping
from pathlib import Path
from typing import cast

import _crosswind
from crosswind.errors import Error, UsageError, require_known
from crosswind.plugins.files import Files, digest_of, paths_of

Value = str | int | float
Settings = dict[str, Value]

PLUGINS = "plugins"


def plugins_in(settings: Mapping[str, Value | Files]) -> list[Path]:
    return paths_of(cast(Files, settings.get(PLUGINS, "")))


def with_plugins(settings: Settings, files: Files) -> Settings:
    """These files load before any that the settings name already."""
    paths = paths_of([*paths_of(files), *plugins_in(settings)])
    if odd := [path for path in paths if os.pathsep in str(path)]:
        raise UsageError(f"the path of a plug-in cannot hold '{os.pathsep}': {odd[0]}")
    return settings | {PLUGINS: os.pathsep.join(map(str, paths))} if paths else settings


def declared_settings(settings: Mapping[str, Value | Files]) -> list[_crosswind.Setting]:
    """Every setting, with the choices that the plug-ins among `settings` add."""
    try:
        return _declared_with(tuple((file, digest_of(file)) for file in plugins_in(settings)))
    except Error as error:
        raise UsageError(str(error)) from error.__cause__


@functools.cache
def _declared_with(plugins: tuple[tuple[Path, str], ...]) -> list[_crosswind.Setting]:
    """Tries the files out on an empty database."""
    from crosswind.connection import connect

    if not plugins:
        return _crosswind.all_settings()
    with connect() as connection:
        for file, _ in plugins:
            connection.load(file)
        listed = dict(connection.sql("select name, choices from system.settings").fetchall())
    return [
        setting.with_choices(listed[setting.name].split(", ")) if listed[setting.name] else setting
        for setting in _crosswind.all_settings()
    ]


def resolve_settings(settings: Mapping[str, Value | Files]) -> dict[str, str]:
    """The value of every setting once `settings` apply. Refuses a bad name, value or plug-in."""
    declared = {setting.name: setting for setting in declared_settings(settings)}
    require_known("setting", settings, [*declared, PLUGINS])
    try:
        resolved = {
            name: setting.parse(str(settings[name])) if name in settings else setting.default
            for name, setting in declared.items()
        }
    except Error as error:
        raise UsageError(str(error)) from None
    return resolved | {
        key: str(files) for key, files in with_plugins({}, plugins_in(settings)).items()
    }


def parse_assignments(assignments: list[str]) -> Settings:
    settings: Settings = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise UsageError(f"--set needs NAME=VALUE, not '{assignment}'")
        settings[name.strip()] = value
    return settings
