"""A grid of values for the constants of queries, which makes one query many.

With `price = [10, 20]`, a query `q` that says `where total < $price` becomes the two queries
`q price=10` and `q price=20`. One that names several parameters takes every crossing of them.
"""

import datetime
import itertools
import math
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator

from crosswind.errors import UsageError
from crosswind.quoting import literal
from crosswind.settings import Settings, Value

MOST_POINTS = 10_000
SIGNIFICANT_DIGITS = 6
PLACEHOLDER = r"\$(?:(?P<bare>[A-Za-z_]\w*)|\{(?P<braced>\w+)\})"
# A text constant, then what is left as it stands: a comment that is no hint, and a quoted name.
TOKEN = re.compile(
    rf"""(?P<text>'[^']*')|--[^\n]*|/\*(?!\+).*?\*/|"[^"]*"|{PLACEHOLDER}""", re.DOTALL
)


def listed_values(given: Any) -> Any:
    """Spells out a range. A date becomes its text, which JSON can hold."""
    values = values_in(given) if isinstance(given, Mapping) else given
    return [
        one.isoformat() if isinstance(one, datetime.date) else one
        for one in (values if isinstance(values, list) else [values])
    ]


def values_in(span: Mapping[str, Any]) -> list[Any]:
    if span.keys() - {"log"} != {"from", "to", "steps"}:
        raise ValueError("a range has the keys from, to and steps, and perhaps log")
    ends, steps, log = [span["from"], span["to"]], span["steps"], span.get("log", False)
    if type(steps) is not int or not 2 <= steps <= MOST_POINTS:
        raise ValueError(f"steps must be a whole number from 2 to {MOST_POINTS:,}")
    if type(log) is not bool:
        raise ValueError("log must be true or false")
    kinds = set(map(type, ends))
    if kinds == {datetime.date} and not log:
        days = values_in({**span, "from": ends[0].toordinal(), "to": ends[1].toordinal()})
        return [datetime.date.fromordinal(day) for day in days]
    if not kinds <= {int, float} or not all(map(math.isfinite, ends)):
        raise ValueError("from and to must be numbers, or without log two dates such as 1995-03-15")
    if log and min(ends) <= 0:
        raise ValueError("with log, from and to must be above 0")
    spaced = (np.geomspace if log else np.linspace)(float(ends[0]), float(ends[1]), steps).tolist()
    rounded = (
        round(one) if kinds == {int} else float(f"{one:.{SIGNIFICANT_DIGITS}g}") for one in spaced
    )
    return list(dict.fromkeys(rounded))


def checked_values(values: list[Value]) -> list[Value]:
    if not values or len(set(map(str, values))) < len(values):
        raise ValueError("it needs one or more values, each listed once")
    if len({isinstance(one, str) for one in values}) > 1:
        raise ValueError("its values must be all numbers or all texts")
    if not all(one.isprintable() if isinstance(one, str) else math.isfinite(one) for one in values):
        raise ValueError("a number must be finite, and a text printable")
    return values


Values = Annotated[list[Value], BeforeValidator(listed_values), AfterValidator(checked_values)]
Grid = Mapping[str, list[Value]]


def column_of(parameter: str) -> str:
    """In trials.parquet. No setting and no other column can have such a name."""
    return f"${parameter}"


def name_at(query: str, point: Settings) -> str:
    return " ".join([query, *(f"{name}={value}" for name, value in point.items())])


def name_in(placeholder: re.Match[str]) -> str | None:
    return placeholder["bare"] or placeholder["braced"]


def named_in(text: str) -> set[str]:
    tokens = list(TOKEN.finditer(text))
    quoted = (found for one in tokens for found in re.finditer(PLACEHOLDER, one["text"] or ""))
    return set(filter(None, map(name_in, [*tokens, *quoted])))


def filled(text: str, point: Settings) -> str:
    """A value is always a constant or a part of one, and never other SQL."""

    def within_quotes(placeholder: re.Match[str]) -> str:
        name = name_in(placeholder)
        return literal(str(point[name]))[1:-1] if name in point else placeholder[0]

    def replaced(token: re.Match[str]) -> str:
        if token["text"]:
            return re.sub(PLACEHOLDER, within_quotes, token[0])
        if (name := name_in(token)) not in point:
            return token[0]
        value = point[name]
        if isinstance(value, str):
            return literal(value)
        follows_minus = text[: token.start()].endswith("-")  # Two would begin a comment.
        return " " * follows_minus + str(value)

    return TOKEN.sub(replaced, text)


def variants(query: str, text: str, grid: Grid) -> Iterator[tuple[str, str, Settings]]:
    """The name, text and point of each. A query that names no parameter is its only variant."""
    named = named_in(text)
    own = {name: values for name, values in grid.items() if name in named}
    if (count := math.prod(map(len, own.values()))) > MOST_POINTS:
        raise UsageError(f"{query} has a grid of {count:,} points; the most is {MOST_POINTS:,}")
    for values in itertools.product(*own.values()):
        point = dict(zip(own, values, strict=True))
        yield name_at(query, point), filled(text, point), point


def require_used(grid: Grid, points: list[Settings]) -> None:
    if unused := grid.keys() - {name for point in points for name in point}:
        raise UsageError(f"parameters.{min(unused)}: no query of this sweep has ${min(unused)}")
