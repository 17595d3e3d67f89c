"""The schema "annals", from the comments in the database's catalogue."""

from itertools import groupby

from lib.man import roff
from lib.sql import select

COLUMNS = """
    SELECT relname, obj_description(c.oid, 'pg_class'),
           attname, format_type(atttypid, atttypmod), col_description(c.oid, attnum)
      FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
     WHERE relnamespace = 'annals'::regnamespace AND relkind IN ('r', 'p', 'v')
       AND NOT relispartition AND attnum > 0 AND NOT attisdropped
     ORDER BY relname, attnum"""

FUNCTIONS = """
    SELECT proname, pg_get_function_arguments(oid), pg_get_function_result(oid),
           obj_description(oid, 'pg_proc')
      FROM pg_proc WHERE pronamespace = 'annals'::regnamespace ORDER BY 1, 2"""


def _shorten(declaration: str) -> str:
    return declaration.replace("timestamp with time zone", "timestamptz")


def describe_all() -> list[str]:
    lines = roff.section("Tables and views")
    for (table, comment), columns in groupby(select(COLUMNS), key=lambda row: row[:2]):
        lines += roff.subsection(table) + roff.prose(comment)
        for *_, name, kind, meaning in columns:
            lines += roff.item(f"{roff.bold(name)} {_shorten(kind)}", meaning)

    lines += roff.section("Functions")
    for name, arguments, result, comment in select(FUNCTIONS):
        lines += roff.subsection(name)
        lines += roff.prose(_shorten(f"`{name}({arguments})` returns {result}"))
        lines += roff.paragraph(comment)
    return lines
