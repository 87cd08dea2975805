"""What can go wrong, by whose doing. The command maps these to its exit codes."""

import difflib
from collections.abc import Iterable


class Error(Exception):
    """A statement failed. The connection stays usable."""


class CancelledError(Error):
    """A statement ran past its `timeout`, or `Connection.cancel` stopped it."""


class InternalError(Error):
    """A bug in the engine."""


class UsageError(Error):
    """A setting, spec, workload or output folder that was refused before anything ran."""


def require_known(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    choices = sorted(known)
    for name in names:
        if name not in choices:
            nearest = difflib.get_close_matches(name, choices, n=1)
            hint = f"did you mean '{nearest[0]}'?" if nearest else f"known: {', '.join(choices)}"
            raise UsageError(f"unknown {kind} '{name}'; {hint}")
