"""A page of docs/, as far as it keeps to headings, paragraphs, tables and code."""

import re
from pathlib import Path

from lib.man import roff


def _cells(row: str) -> list[str]:
    return [cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", row)[1:-1]]


def _table(rows: list[str]) -> list[str]:
    """The first column gives the terms, and the last their text. Others are named."""
    headings = _cells(rows[0])
    lines = []
    for row in rows[2:]:
        term, *others, meaning = _cells(row)
        named = [f"{name}: {cell}" for name, cell in zip(headings[1:], others) if cell]
        sentences = [text.removesuffix(".") + "." for text in (meaning, *named) if text]
        lines += roff.item(roff.inline(term), " ".join(sentences))
    return lines


def convert(path: Path) -> list[str]:
    """All but the title. A link becomes its text and its file's name."""
    text = re.sub(r"\[([^]]+)\]\(([^)#]+)[^)]*\)", r"\1 (\2)", path.read_text(encoding="utf-8"))
    lines = roff.section("Description")
    for block in re.findall(r"^```.*?^```$|(?:^[^\n]+\n)+", text, flags=re.M | re.S)[1:]:
        if block.startswith("```"):
            lines += roff.example(block.splitlines()[1:-1])
        elif block.startswith("#"):
            lines += roff.section(block.strip("# \n"))
        elif block.startswith("|"):
            lines += _table(block.splitlines())
        else:
            lines += roff.paragraph(block)
    return lines
