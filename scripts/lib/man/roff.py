"""Writing man(7) source. Each function returns lines."""

import re
import textwrap

WIDTH = 78


def _escape(text: str) -> str:
    text = text.replace("\\", "\\e")
    return re.sub(r"[^\0-\x7f]", lambda found: f"\\[u{ord(found[0]):04X}]", text)


def _protect(line: str) -> str:
    """A line that starts like a request must not be taken for one."""
    return "\\&" + line if line.startswith((".", "'")) else line


def literal(text: str) -> str:
    """What is to be typed: a formatter must not prettify its characters."""
    names = {"-": "\\-", "'": "\\(aq", "`": "\\(ga", "~": "\\(ti", "^": "\\(ha", '"': "\\(dq"}
    return "".join(names.get(character, character) for character in _escape(text))


def bold(text: str) -> str:
    return f"\\fB{literal(text)}\\fR"


def inline(text: str) -> str:
    """Prose, in which `code` and --flags are literal."""
    parts = re.split(r"`([^`]+)`|(?<![\w-])(--[a-z][\w-]*)", text)
    forms = (_escape, bold, literal)
    return "".join(forms[i % 3](part) for i, part in enumerate(parts) if part)


def prose(text: str) -> list[str]:
    lines = textwrap.wrap(
        " ".join(inline(text).split()), WIDTH - 2, break_long_words=False, break_on_hyphens=False
    )
    return [_protect(line) for line in lines]


def paragraph(text: str) -> list[str]:
    return [".PP", *prose(text)]


def section(title: str) -> list[str]:
    return [f'.SH "{literal(title.upper())}"']


def subsection(title: str) -> list[str]:
    return [f'.SS "{literal(title)}"']


def item(term: str, text: str) -> list[str]:
    """The term is roff already."""
    return [".TP", _protect(term), *prose(text)]


def example(lines: list[str]) -> list[str]:
    return [".PP", ".EX", *(_protect(literal(line.expandtabs(4))) for line in lines), ".EE"]


def join(lines: list[str]) -> str:
    """A heading starts a paragraph by itself."""
    return re.sub(r"^(\.S[HS] .*\n)\.PP\n", r"\1", "\n".join(lines) + "\n", flags=re.M)
