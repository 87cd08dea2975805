"""The shell, driven through a pseudo-terminal."""

import os

import pexpect
import pytest

import crosswind
from crosswind.output import Format, print_result

PROMPT = "crosswind>"


@pytest.fixture
def start(program, tpch_folder):
    shells = []

    def spawn():
        environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
        shells.append(pexpect.spawn(str(program), ["sql", str(tpch_folder)], env=environment))
        shells[-1].expect(PROMPT)
        return shells[-1]

    yield spawn
    for shell in shells:
        shell.close(force=True)


def enter(shell, keys, *expected):
    shell.send(keys)
    for text in (*expected, PROMPT):
        shell.expect_exact(text)


def test_lines_completion_errors_and_history(start):
    shell = start()
    enter(shell, "select count(*), ';'\rfrom lineitem;\r", "60175", "Time: ")
    enter(shell, "select * from natoin;\r", "error: ", "nation")
    shell.send("select count(*) + 100 from custo\t")
    shell.expect("mer")
    enter(shell, ";\r", "1600")
    enter(shell, "\\d\r", "region (r_regionkey, r_name, r_comment)")
    shell.sendeof()
    shell.expect(pexpect.EOF)
    assert shell.wait() == 0

    later = start()
    later.send("\x1b[A\x1b[A")
    later.expect("100")
    enter(later, "\r", "1600")


def test_ctrl_c_cancels_the_statement_and_keeps_the_shell(start, endless_query):
    shell = start()
    shell.send(f"select 6 * 7; {' '.join(endless_query.split())};\r")
    shell.expect("Time: ")
    shell.delaybeforesend = 0.2
    enter(shell, "\x03", "cancelled")
    enter(shell, "select count(*) from lineitem;\r", "60175")


@pytest.mark.parametrize(
    ("output", "line"),
    [
        (Format.TABLE, " 0.1  13:30:00  1 mon 2 days  NaN"),
        (Format.CSV, '0.1,13:30:00.000000,"1 mon 2 days",nan'),
        (Format.JSON, '[{"real": 0.1, "t": "13:30:00", "i": "1 mon 2 days", "n": "NaN"}]'),
    ],
)
def test_every_format_prints_reals_times_and_intervals(capfd, output, line):
    query = """select 0.1::real as "real", time '13:30' as t, interval '1 month 2 days' as i,
                      'NaN'::double as n"""
    print_result(crosswind.connect().sql(query), output)
    assert line in capfd.readouterr().out.splitlines()
