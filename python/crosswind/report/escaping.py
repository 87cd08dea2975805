"""Users' text as it must be written into LaTeX, Markdown and spreadsheets to stay text.

HTML needs nothing here, since every template escapes by default.
"""

import re

LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # In a table, a leading [ or * would be an argument of the \\ or the rule before it.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        "×": r"\texttimes{}",
        "⋈": r"$\bowtie$",
    }
)
FORMULA_STARTS = ("=", "+", "-", "@")


def one_line(text: str) -> str:
    """Line breaks and other control characters become spaces."""
    return "".join(character if character.isprintable() else " " for character in text)


def latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", one_line(text).translate(LATEX))


def markdown(text: str) -> str:
    """For running text and table cells, but not for code spans, where a backslash is shown."""
    return re.sub(r"[\\`*_{}\[\]<>#|~&$!@]|^[-+=]|(?<=\d)[.)](?= )", r"\\\g<0>", one_line(text))


def spreadsheet_cell(text: str) -> str:
    """An apostrophe keeps a spreadsheet from taking the text for a formula."""
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text
