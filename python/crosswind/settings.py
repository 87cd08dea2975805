"""Settings as Python sees them. All that is known of them comes from the engine's declarations."""

import _crosswind
from crosswind.errors import Error, UsageError, require_known

Value = str | int | float
Settings = dict[str, Value]


def resolve_settings(settings: Settings) -> dict[str, str]:
    """The value of every setting once `settings` apply. Refuses a bad name or value."""
    declared = {setting.name: setting for setting in _crosswind.all_settings()}
    require_known("setting", settings, declared)
    try:
        return {
            name: setting.parse(str(settings[name])) if name in settings else setting.default
            for name, setting in declared.items()
        }
    except Error as error:
        raise UsageError(str(error)) from None


def parse_assignments(assignments: list[str]) -> Settings:
    settings: Settings = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise UsageError(f"--set needs NAME=VALUE, not '{assignment}'")
        settings[name.strip()] = value
    return settings
