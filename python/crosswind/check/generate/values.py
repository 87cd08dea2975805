"""The types, and literals of each: ordinary ones, which often meet each other, and extremes."""

import math
from datetime import date, timedelta
from decimal import Decimal
from random import Random

from crosswind.check.tree import Kind, Node, Type
from crosswind.quoting import literal

# With these any two decimals have a common type within 38 digits.
DECIMAL_DIGITS, MAX_SCALE = 24, 6
EXACT_IN_DOUBLE = 10**9  # With six decimal places, such a number still has under 53 bits.
MAX_DAYS = 500_000  # From the year 2000. Further out, arithmetic could leave the years 1 to 9999.


def decimal(scale: int, digits: int = DECIMAL_DIGITS) -> Type:
    """With `digits` before the point."""
    return Type(Kind.DECIMAL, f"decimal({digits + scale}, {scale})", 10**digits - 1, scale)


BOOLEAN = Type(Kind.BOOLEAN, "boolean")
SMALLINT = Type(Kind.INTEGER, "smallint", 2**15 - 1)
INTEGER = Type(Kind.INTEGER, "integer", 2**31 - 1)
BIGINT = Type(Kind.INTEGER, "bigint", 2**63 - 1)
DOUBLE = Type(Kind.DOUBLE, "double precision", 1e300)
INEXACT = Type(Kind.INEXACT, "double precision")
REAL = Type(Kind.REAL, "real", 1e38)
TEXT = Type(Kind.TEXT, "varchar")
DATE = Type(Kind.DATE, "date")
TIMESTAMP = Type(Kind.TIMESTAMP, "timestamp")
TIME = Type(Kind.TIME, "time")
INTERVAL = Type(Kind.INTERVAL, "interval")

# Of columns and literals. A type is as likely as it is frequent here.
TYPES = [
    *[INTEGER] * 7,
    *[SMALLINT, BIGINT, BIGINT, DOUBLE, DOUBLE, DATE, DATE, TIMESTAMP, BOOLEAN],
    *[decimal(2, 7), decimal(2, 13), decimal(1, 3), decimal(6, 20)],
    *[TEXT] * 5,
    *[REAL, TIME, INTERVAL],
]

ORIGIN = date(2000, 1, 1)
WORDS = ["a", "b", "ab", "abc", "B", "Ab", "ba", "", "a b", "12", "-3", "bca", "zebra", "a,b"]
ODD_WORDS = [
    *["é", "Ünï", "日本語", "a😀b", " a ", "%", "a_c", "it's", "a\\b"],
    # A string of up to 12 bytes lies within its view, and the first 4 of any are compared first.
    *["abcdefghijkl", "abcdefghijklm", "abcdefghijkln", "abcdé" * 9, "ab" * 150, "ab" * 150 + "c"],
]
SPECIAL_FLOATS = ["NaN", "Infinity", "-Infinity", "-0.0", "0.1", "-1e-5", "16777217", "1e18"]
ODD_DATES = ["0001-01-01", "9999-12-31", "1969-12-31", "1970-01-01", "2000-02-29", "1900-03-01"]
TIMES = ["00:00:00", "00:00:00", "00:00:01", "06:30:00", "12:00:00.25", "23:59:59.999999"]


def null(of: Type) -> Node:
    return Node(f"cast(null as {of.name})", type=of)


def truth(form: str, *parts: Node, duckdb: str | None = None) -> Node:
    return Node(form, parts, BOOLEAN, duckdb=duckdb)


def integer(value: int) -> Node:
    of = INTEGER if -(2**31) <= value < 2**31 else BIGINT
    if value in (-(2**31), -(2**63)):  # Without its sign it would be of a wider type.
        return Node(f"cast('{value}' as {of.name})", type=of, bound=-value)
    return Node(f"({value})" if value < 0 else str(value), type=of, bound=abs(value))


def ordinary(random: Random, of: Type, spread: int = 10) -> Node:
    """One of about `spread` values."""
    step = random.randrange(spread) - spread // 5
    match of.kind:
        case Kind.BOOLEAN:
            return Node(random.choice(["true", "false"]), type=of)
        case Kind.INTEGER:
            return integer(step)
        case Kind.DECIMAL:
            fraction = Decimal(random.choice([0, 0, 1, 5, 5 * 10 ** (of.scale - 1)]))
            return _decimal(step % 900 - 2 + fraction.scaleb(-of.scale), of)
        case Kind.TEXT:
            suffix = str(step) if spread > len(WORDS) else ""
            return Node(literal(random.choice(WORDS) + suffix), type=of)
        case Kind.DATE | Kind.TIMESTAMP:
            return _moment(random, ORIGIN + timedelta(step * random.choice([1, 1, 30])), of)
        case Kind.TIME:
            return Node(f"time '{random.choice(TIMES)}'", type=of)
        case Kind.INTERVAL:
            # No months: `1 month` equals `30 days` but adds differently, so a tie would show.
            unit = random.choice(["days", "hours", "minutes"])
            return Node(f"interval '{step} {unit}'", type=of, bound=abs(step))
        case _:
            return _float(str(step / random.choice([1, 1, 4])), of)


def extreme(random: Random, of: Type) -> Node:
    match of.kind:
        case Kind.INTEGER:
            limit = int(of.limit)
            return integer(random.choice([limit, limit - 1, -limit - 1, limit // 2, 255, 256]))
        case Kind.DECIMAL:
            nines = f"{random.choice(['', '-'])}{of.limit - 1}.{'9' * of.scale}"
            return _decimal(Decimal(nines), of)
        case Kind.DOUBLE | Kind.REAL:
            return _float(random.choice(SPECIAL_FLOATS), of)
        case Kind.TEXT:
            return Node(literal(random.choice(ODD_WORDS)), type=of)
        case Kind.DATE | Kind.TIMESTAMP:
            return _moment(random, date.fromisoformat(random.choice(ODD_DATES)), of)
        case _:
            return ordinary(random, of, 1000)


def _decimal(value: Decimal, of: Type) -> Node:
    text = f"{value:.{of.scale}f}"
    return Node(f"({text})" if value < 0 else text, type=of, bound=math.ceil(abs(value)))


def _float(text: str, of: Type) -> Node:
    """NaN and the infinities have no part in a bound: nothing overflows because of them."""
    bound = abs(float(text)) if math.isfinite(float(text)) else 0
    return Node(f"cast('{text}' as {of.name})", type=of, bound=bound)


def _moment(random: Random, day: date, of: Type) -> Node:
    text = f"{day} {random.choice(TIMES)}" if of.kind is Kind.TIMESTAMP else str(day)
    return Node(f"{of.name} '{text}'", type=of, bound=abs((day - ORIGIN).days) + 1)
