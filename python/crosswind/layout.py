"""How a workload's rows are laid out in Crosswind's partitions. A sweep can vary it."""

import re
from dataclasses import dataclass

import _crosswind
from crosswind.errors import UsageError, require_known
from crosswind.quoting import identifier
from crosswind.schema import Table
from crosswind.settings import Settings

LAYOUT_KEYS = ("layout", "partition_rows")
MOST_PARTITION_ROWS = 1 << 24
CREATE_TABLE = re.compile(r"create\s+(or\s+replace\s+)?table\b", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """By default the rows stay in the order of their files, in partitions of the usual size."""

    partition_rows: int | None = None
    shuffled: bool = False
    cluster_keys: tuple[tuple[str, str], ...] = ()  # A table in lower case, and its keys as SQL.

    @property
    def words(self) -> list[str]:
        """What sets it apart from the default."""
        return [
            *([f"partition_rows={self.partition_rows}"] if self.partition_rows else []),
            *(["shuffled"] if self.shuffled else []),
            *(f"{table}({keys})" for table, keys in self.cluster_keys),
        ]

    def check(self, tables: list[Table]) -> None:
        require_known("table", dict(self.cluster_keys), [table.name.lower() for table in tables])

    def applied_to(self, schema: str, tables: list[Table]) -> str:
        """The schema, with the layout's clauses after each CREATE TABLE."""
        if not self.words:
            return schema
        statements, _ = _crosswind.split_statements(schema)
        pending = iter(tables)
        return "".join(
            f"{text} {self.clauses(next(pending), schema) if CREATE_TABLE.match(text) else ''};\n"
            for text in statements
        )

    def clauses(self, table: Table, schema: str) -> str:
        keys = dict(self.cluster_keys).get(table.name.lower())
        if self.shuffled:
            # An order by a hash is the same in every load. Names out of quotes are in lower case.
            names = table.primary_key or [column.name for column in table.columns]
            quoted = (identifier(name if f'"{name}"' in schema else name.lower()) for name in names)
            keys = f"md5(concat_ws('|', {', '.join(quoted)}))"
        size = f"with (partition_rows = {self.partition_rows})" if self.partition_rows else ""
        return f"{size} cluster by ({keys})" if keys else size


def layout_of(settings: Settings) -> Layout:
    """From the keys `layout` and `partition_rows` among a sweep's settings."""
    rows = settings.get("partition_rows")
    if rows is not None and not (isinstance(rows, int) and 1 <= rows <= MOST_PARTITION_ROWS):
        raise UsageError(f"partition_rows must be from 1 to {MOST_PARTITION_ROWS}, not {rows!r}")
    order = str(settings.get("layout", "arrival"))
    if order in ("arrival", "shuffled"):
        return Layout(rows, order == "shuffled")
    keys = []
    for part in order.split(";"):
        found = re.fullmatch(r"\s*([^(]+?)\s*\((.+)\)\s*", part)
        if not found:
            raise UsageError(
                f"layout must be arrival, shuffled or 'TABLE(KEYS); TABLE(KEYS)', not '{order}'"
            )
        keys.append((found[1].lower(), found[2]))
    return Layout(rows, cluster_keys=tuple(keys))
