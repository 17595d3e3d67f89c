"""Reading the database that the ANNALS_ settings name, through psql."""

import functools
import subprocess

from lib.mcp import find_program


@functools.cache
def reader_url() -> str:
    return subprocess.check_output([find_program("annals-index"), "db", "url"], text=True).strip()


def select(sql: str) -> list[list[str]]:
    rows = subprocess.check_output(["psql", "-XAtq0", "-F", "\x1f", "-c", sql, reader_url()], text=True)
    return [row.split("\x1f") for row in rows.split("\0") if row]


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
