"""Calling cypher(), and reading the agtype that it gives."""

import csv
import io
import json
import re
from typing import Any

from lib.mcp import Server, ToolError

MAX_ROWS = 1000


def call(query: str, columns: list[str]) -> str:
    declared = ", ".join('"' + name.replace('"', '""') + '" agtype' for name in columns)
    return f"SELECT * FROM cypher('annals', $cypher${query}$cypher$) AS ({declared})"


def read_agtype(text: str | None) -> Any:
    """Without its annotations, such as ::vertex, it is JSON."""
    if text is None:
        return None
    return json.loads(re.sub(r'("(?:\\.|[^\\"])*")|::\w+', lambda m: m[1] or "", text))


def fetch(server: Server, sql: str) -> list[list[Any]]:
    """All rows, which must fit on one page. A string in agtype is never a bare None."""
    page = server.text("query", {"sql": sql, "max_rows": MAX_ROWS})
    _, *lines = csv.reader(io.StringIO(page))
    count = re.search(r"\((\d+) rows?\)\s*$", page)
    if not count:
        raise ToolError(f"query {{}}: the result is cut: {page[-200:]}")
    return [[read_agtype(None if cell == "None" else cell) for cell in row] for row in lines[: int(count[1])]]


def canonical(value: Any, lists_unordered: bool = False) -> str:
    """Equal for equal values of the same type. Floats keep 12 digits, since sums depend on their order."""
    if isinstance(value, float):
        return f"{value + 0.0:.11e}"
    if isinstance(value, list):
        items = [canonical(item, lists_unordered) for item in value]
        return f"[{', '.join(sorted(items) if lists_unordered else items)}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {canonical(value[key], lists_unordered)}" for key in sorted(value)) + "}"
    return json.dumps(value)
