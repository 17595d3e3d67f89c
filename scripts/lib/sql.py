"""Reading the database that the ANNALS_ settings name, through psql."""

import subprocess

from lib.mcp import find_program


def select(sql: str) -> list[list[str]]:
    url = subprocess.check_output([find_program("annals-index"), "db", "url"], text=True).strip()
    rows = subprocess.check_output(["psql", "-XAtq0", "-F", "\x1f", "-c", sql, url], text=True)
    return [row.split("\x1f") for row in rows.split("\0") if row]
