"""Scalar functions, as a table. None of these calls can fail."""

from collections.abc import Callable
from dataclasses import dataclass

from crosswind.check.generate import expressions, numbers
from crosswind.check.generate.scope import Scope
from crosswind.check.generate.values import (
    BIGINT,
    BOOLEAN,
    DATE,
    DOUBLE,
    EXACT_IN_DOUBLE,
    INEXACT,
    INTEGER,
    INTERVAL,
    MAX_DAYS,
    REAL,
    TEXT,
    TIME,
    TIMESTAMP,
    decimal,
)
from crosswind.check.tree import Kind, Node, Type
from crosswind.quoting import literal

Argument = Callable[[Scope], Node]

MAX_LENGTH = 10**8


@dataclass(frozen=True)
class Function:
    result: Type
    form: str
    arguments: list[Argument]
    bound: float | None = 0  # None: what the arguments' bounds add up to.
    duckdb: str | None = None
    postgres: str | None = None


def any_of(kind: Kind) -> Argument:
    return lambda scope: expressions.expression(scope, kind)


def below(kind: Kind, limit: float) -> Argument:
    def argument(scope: Scope) -> Node:
        value = expressions.expression(scope, kind)
        while value.bound >= limit:
            value = expressions.constant(scope, kind)
        return value

    return argument


def small(limit: int) -> Argument:
    return lambda scope: numbers.small(scope, limit)


def word(words: str) -> Argument:
    return lambda scope: Node(scope.draw.choice(words.split()))


def quoted(*texts: str) -> Argument:
    return lambda scope: Node(literal(scope.draw.choice(texts)))


def shift(units: str) -> Argument:
    def argument(scope: Scope) -> Node:
        count, unit = scope.draw.randint(-14, 14), scope.draw.choice(units.split())
        return Node(f"interval '{count} {unit}'", bound=366 * abs(count))

    return argument


text, truth, whole = any_of(Kind.TEXT), any_of(Kind.BOOLEAN), any_of(Kind.INTEGER)
day, moment, clock = any_of(Kind.DATE), any_of(Kind.TIMESTAMP), any_of(Kind.TIME)
near_day, near_moment = below(Kind.DATE, MAX_DAYS), below(Kind.TIMESTAMP, MAX_DAYS)
span, double = below(Kind.INTERVAL, 10_000), any_of(Kind.DOUBLE)
money, digit = below(Kind.DECIMAL, EXACT_IN_DOUBLE), small(10)
piece = quoted("a", "b", "ab", " ", ",", "é", "bc")
like = quoted("a%", "%b", "%b%", "_", "a_c", "%", "", "%a%b%", "_b%", "%é%", "abcdefghijkl%", "ab")
regex = quoted("a", "^a", "b$", "a.c", "[a-c]+", "(ab)+", "[0-9]", "a|z", "^.{2}$", "b.*a")
sign = word("+ -")
date_field = word("year quarter month week day dow isodow doy isoyear decade century")

# fmt: off
FUNCTIONS = [
    Function(BOOLEAN, "({0} {1} {2})", [text, word("like like ilike"), like]),
    Function(BOOLEAN, "({0} not like {1})", [text, like]),
    Function(BOOLEAN, "({0} like {1} escape '!')", [text, quoted("!%", "a!_c", "%!%%", "a%")]),
    Function(BOOLEAN, "({0} like ({1} || '%') escape '')", [text, text]),
    Function(BOOLEAN, "({0} ~ {1})", [text, regex], duckdb="regexp_matches({0}, {1})"),
    Function(BOOLEAN, "({0} !~* {1})", [text, regex], duckdb="(not regexp_matches({0}, {1}, 'i'))"),
    Function(BOOLEAN, "({0} similar to '(a|b)+_?')", [text],
             duckdb="regexp_full_match({0}, '(a|b)+.?')"),
    Function(BOOLEAN, "starts_with({0}, {1})", [text, text]),

    Function(INTEGER, "length({0})", [text], MAX_LENGTH),
    Function(INTEGER, "octet_length({0})", [text], MAX_LENGTH, duckdb="strlen({0})"),
    Function(INTEGER, "position({0} in {1})", [piece, text], MAX_LENGTH),
    Function(INTEGER, "strpos({0}, {1})", [text, text], MAX_LENGTH),
    Function(INTEGER, "ascii({0})", [text], 0x10FFFF),
    Function(INTEGER, "cast({0} as integer)", [truth], 1),
    Function(INTEGER, "cast(sign({0}) as integer)", [money], 1),
    Function(INTEGER, "gcd({0}, {1})", [small(100), small(100)], 100),
    Function(INTEGER, "({0} {1} {2})", [small(1000), word("& |"), small(1000)], 1024),
    Function(INTEGER, "({0} # {1})", [small(1000), small(1000)], 1024, duckdb="xor({0}, {1})"),
    Function(INTEGER, "num_nulls({0}, {1})", [text, whole], 2,
             duckdb="(({0} is null)::integer + ({1} is null)::integer)"),
    Function(INTEGER, "({0} - {1})", [day, day], None),
    Function(INTEGER, "cast(extract({0} from {1}) as integer)", [date_field, day], 10_000),
    Function(INTEGER, "cast(extract({0} from {1}) as integer)",
             [word("year month day hour minute"), moment], 10_000),
    Function(INTEGER, "cast(extract({0} from {1}) as integer)", [word("hour minute"), clock], 60),
    Function(BIGINT, "cast({0}({1}) as bigint)", [word("floor ceil round trunc"), money], None),
    Function(BIGINT, "cast(cast({0} as varchar) as bigint)", [whole], None),

    Function(decimal(1), "cast({0}({1}, 1) as decimal(25, 1))", [word("round trunc"), money], None),
    Function(decimal(6), "cast({0} % 2.5 as decimal(30, 6))", [money], 3),

    Function(DOUBLE, "{0}({1})", [word("floor ceil trunc"), double], None),
    Function(DOUBLE, "cast(extract(epoch from {0}) as double precision)", [span], 1e9),
    Function(DOUBLE, "sqrt(abs({0}))", [below(Kind.DOUBLE, 1e18)], 1e9),
    Function(DOUBLE, "cast({0} as double precision)", [any_of(Kind.REAL)], None),
    Function(REAL, "cast({0} as real)", [small(1000)], None),

    # An offset keeps a result near zero from being held to a relative tolerance.
    Function(INEXACT, "({0}(cast({1} as double precision)) + 20)",
             [word("sin cos atan tanh cbrt exp"), digit]),
    Function(INEXACT, "{0}(cast(abs({1}) + 2 as double precision))", [word("ln log10"), money]),
    Function(INEXACT, "power(cast(abs({0}) + 1 as double precision), {1})", [money, digit]),
    Function(INEXACT, "({0} / nullif({1}, 0))", [money, money],
             duckdb="(cast({0} as double) / nullif({1}, 0))"),

    Function(TEXT, "({0} || {1})", [text, text]),
    Function(TEXT, "concat({0}, {1})", [text, whole]),
    Function(TEXT, "concat_ws({0}, {1}, {2})", [piece, text, text]),
    Function(TEXT, "{0}({1})", [word("lower upper reverse trim ltrim rtrim md5"), text]),
    # Of check/plugins.py.
    Function(TEXT, "backwards({0})", [text], duckdb="reverse({0})", postgres="reverse({0})"),
    Function(TEXT, "trim({0} {1} from {2})", [word("both leading trailing"), piece, text]),
    Function(TEXT, "substring({0} from abs({1}) + 1 for abs({2}))", [text, digit, digit]),
    Function(TEXT, "substring({0}, {1})", [text, word("1 2 5 13")]),
    Function(TEXT, "{0}({1}, {2})", [word("left right"), text, digit]),
    Function(TEXT, "{0}({1}, {2}, {3})", [word("lpad rpad"), text, small(20), piece]),
    Function(TEXT, "replace({0}, {1}, {2})", [text, piece, piece]),
    Function(TEXT, "translate({0}, 'abé', {1})", [text, piece]),
    Function(TEXT, "repeat({0}, {1})", [text, small(4)]),
    Function(TEXT, "split_part({0}, {1}, {2})", [text, piece, word("1 2 -1")]),
    Function(TEXT, "regexp_replace({0}, {1}, {2}, 'g')", [text, regex, piece]),
    Function(TEXT, "cast({0} as varchar)", [whole]),
    Function(TEXT, "cast({0} as varchar)", [day]),
    Function(TEXT, "cast({0} as varchar)", [truth]),
    Function(TEXT, "cast(cast({0} as decimal(14, 2)) as varchar)", [money]),
    Function(TEXT, "to_char({0}, 'YYYY-MM')", [near_day], duckdb="strftime({0}, '%Y-%m')"),

    Function(DATE, "({0} {1} {2})", [near_day, sign, small(1000)], None),
    Function(DATE, "cast({0} as date)", [moment], None),
    Function(DATE, "make_date(2000 + {0}, abs({1}) + 1, 28)", [digit, digit], 4000),

    Function(TIMESTAMP, "cast({0} as timestamp)", [day], None),
    Function(TIMESTAMP, "({0} {1} {2})", [near_day, sign, shift("days months years")], None),
    Function(TIMESTAMP, "({0} {1} {2})", [near_moment, sign, shift("hours days months")], None),
    Function(TIMESTAMP, "date_trunc({0}, {1})",
             [quoted("year", "quarter", "month", "week", "day", "hour"), near_moment], MAX_DAYS),
    Function(TIMESTAMP, "({0} {1} {2})", [near_moment, sign, span], None),

    Function(TIME, "cast({0} as time)", [moment]),
    Function(TIME, "({0} {1} {2})", [clock, sign, shift("hours minutes")]),
    Function(INTERVAL, "({0} - {1})", [moment, moment], None),
    Function(INTERVAL, "({0} {1} {2})", [span, sign, span], None),
    Function(INTERVAL, "(- {0})", [span], None),
    Function(INTERVAL, "({0} * {1})", [span, digit], 100_000),
]
# fmt: on

BY_KIND = {kind: [row for row in FUNCTIONS if row.result.kind is kind] for kind in Kind}


def call(scope: Scope, kind: Kind) -> Node:
    return apply(scope.draw.choice(BY_KIND[kind]), scope)


def apply(function: Function, scope: Scope) -> Node:
    parts = tuple(argument(scope) for argument in function.arguments)
    bound = sum(part.bound for part in parts) if function.bound is None else function.bound
    return Node(
        function.form, parts, function.result, bound, None, function.duckdb, function.postgres
    )
