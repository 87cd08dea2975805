"""Crosswind, driven through its public API alone."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import crosswind
from crosswind.hosted.driver import Driver, Fetched, Session, Settings, has_workers

# A pin would make all settings plan alike, and kept code would hide the time to compile.
FOR_COMPARING = {"pinned_plans": "ignore", "code_cache": "off"}


class CrosswindSession(Session):
    def __init__(self, connection: crosswind.Connection) -> None:
        self.connection = connection

    def fetch(self, query: str) -> Fetched:
        result = self.connection.sql(query)
        return Fetched(result.to_arrow(), lambda: profile_text(result))

    def cancel(self) -> None:
        self.connection.cancel()

    def plan(self, query: str) -> str:
        return self.connection.plan(query)


class CrosswindDriver(Driver):
    def __init__(self, folder: str | None, memory_bytes: float) -> None:
        self.bundle = folder if folder and Path(folder).is_file() else None
        self.database = crosswind.Database(None if self.bundle else folder)

    @staticmethod
    def load(folder: str, statements: list[str]) -> None:
        with crosswind.connect(folder) as connection:
            for statement in statements:
                connection.sql(statement)

    def session(self, settings: Settings) -> Session:
        if self.bundle:
            keywords: dict[str, Any] = FOR_COMPARING | settings
            return CrosswindSession(crosswind.open_bundle(self.bundle, **keywords))
        connection = self.database.connect(**settings)
        for name in FOR_COMPARING.keys() - settings.keys():
            with suppress(crosswind.Error):  # An older install lacks the setting.
                connection.sql(f"set {name} = '{FOR_COMPARING[name]}'")
        if has_workers(settings):  # The first statement starts the cluster, and dials its workers.
            timeout = connection.setting("timeout")
            for statement in ("set timeout = 'none'", "select 1", f"set timeout = '{timeout}'"):
                connection.sql(statement)
        return CrosswindSession(connection)


def profile_text(result: crosswind.Result) -> str:
    """An older install gives its profile only as a dictionary."""
    return getattr(result, "profile_json", None) or json.dumps(result.profile)
