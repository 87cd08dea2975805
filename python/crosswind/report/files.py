"""The plans and profiles that a result folder's trials point to."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from crosswind.diff import plan_fingerprint
from crosswind.errors import UsageError
from crosswind.report.comparison import Outcome, Row
from crosswind.report.outline import outline_of

Parsed = TypeVar("Parsed")


class Files:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.fingerprints: dict[str, str] = {}

    def profile(self, trial: Row) -> Row | None:
        """None for a peer, and for a trial that gave no answer.

        Its passes are only the names of those that changed the plan, and it lacks what plans carry
        for the sake of diffs.
        """
        if trial["profile_file"] is None:
            return None
        profile: Row = self.read(trial["profile_file"], json.loads)
        passes = profile["optimizer"]["passes"]
        profile["optimizer"]["passes"] = [one["name"] for one in passes if one["changed"]]
        del profile["plan"]["terms"], profile["plan"]["relations"]
        return profile

    def fingerprint(self, outcome: Outcome) -> str | None:
        """Of the plan. None for a peer, and for a query that could not be planned."""
        name = outcome.plan_file
        if name is not None and name not in self.fingerprints:
            self.fingerprints[name] = self.read(name, plan_fingerprint)
        return name and self.fingerprints[name]

    def outline(self, outcome: Outcome) -> str | None:
        name = outcome.plan_file
        return name and self.read(name, lambda text: outline_of(json.loads(text)))

    def read(self, name: str, parse: Callable[[str], Parsed]) -> Parsed:
        try:
            return parse((self.folder / name).read_text(encoding="utf-8"))
        except (OSError, ValueError, RecursionError, UsageError) as error:
            raise UsageError(f"{self.folder / name} cannot be read: {error}") from error
