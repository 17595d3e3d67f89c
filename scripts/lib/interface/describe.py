"""The interface as facts, one a line. A fact's first word is its kind."""

import hashlib
import json
import os
import re
import subprocess
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from lib.man.commands import command_names, help_paragraphs, help_rows
from lib.mcp import Json, Server
from lib.sql import select

PROGRAMS = ("annals", "annals-index")

# A server cannot list its routes, so each of these is tried.
PATHS = """
    /mcp /metrics /healthz /readyz / /author/1 /commit/HEAD /commits/src /compare /file/README
    /message/ID /patch/ID /search /series/ID /thread /thread/ID /threads /tree/src
    /static/links.json /p/default/ /p/default/mcp /all/ /all/ID /all/ID/raw /all/ID/t.mbox.gz
    /feed/commits /feed/function/larder_put /feed/queue /feed/search?query=table
    /feed/thread/grow-v1@example.org""".split()

UPPER_BOUNDS = {"maximum": "", "maxLength": "length ", "maxItems": "count "}
LOWER_BOUNDS = {"minimum": "", "minLength": "length ", "minItems": "count "}

COLUMNS = """
    SELECT relname, attname, format_type(atttypid, atttypmod)
      FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
     WHERE relnamespace = 'annals'::regnamespace AND relkind IN ('r', 'p', 'v', 'm')
       AND attnum > 0 AND NOT attisdropped AND has_column_privilege(c.oid, attnum, 'SELECT')
     ORDER BY relname, attnum"""

# A row for each number of arguments that a call may give, and each column returned.
FUNCTIONS = """
    SELECT proname,
           (SELECT string_agg(concat_ws(' ', nullif(proargnames[n + 1], ''),
                                        format_type(proargtypes[n], NULL)), ', ' ORDER BY n)
              FROM generate_series(0, given - 1) n),
           coalesce(result, pg_get_function_result(oid))
      FROM pg_proc
     CROSS JOIN generate_series(pronargs - pronargdefaults, pronargs::int) given
      LEFT JOIN LATERAL (
           SELECT n, 'column ' || name || ' ' || format_type(type, NULL) AS result
             FROM unnest(proargnames, proallargtypes, proargmodes)
                  WITH ORDINALITY a (name, type, mode, n)
            WHERE mode IN ('o', 'b', 't')) results ON true
     WHERE pronamespace = 'annals'::regnamespace AND has_function_privilege(oid, 'EXECUTE')
     ORDER BY proname, given, 2, n"""


def _flags(owner: str, paragraph: str) -> Iterator[str]:
    for term, text in help_rows(paragraph):
        words = term.replace(",", "").split()
        names = [word for word in words if word.startswith("-")]
        value = "".join(words[len(names) :])
        names += re.findall(r"(-\w)\s+turns\s+it\s+off", text)
        for name in names:
            for spelling in sorted({name.replace("[no-]", no) for no in ("", "no-")}):
                if "|" in value:
                    yield from (f"flag {owner} {spelling} {choice}" for choice in value.split("|"))
                else:
                    yield f"flag {owner} {spelling}{' VALUE' if value else ''}"
                if re.search(r"May\s+be\s+repeated", text):
                    yield f"flag {owner} {spelling} repeats"


def _usage(owner: str, usage: str) -> Iterator[str]:
    operands, *flags = re.split(r" (?=-)", usage.partition("[OPTION]...")[2])
    for number, operand in enumerate(operands.split(), 1):
        yield f"operand {owner} {number}"
        if operand.endswith("..."):
            yield f"operand {owner} {number} repeats"
        if not operand.startswith("["):
            yield f"command {owner} requires operand {number}"
    yield from (f"command {owner} requires {flag.split()[0]}" for flag in flags)


def commands(_source: Path) -> Iterator[str]:
    for program in PROGRAMS:
        for paragraph in help_paragraphs(program):
            if paragraph.startswith("Options:"):
                yield from _flags(program, paragraph)
        for command in command_names(program):
            owner = f"{program} {command}"
            usage, *paragraphs = help_paragraphs(program, *command.split())
            yield f"command {owner}"
            yield from _usage(owner, usage)
            for paragraph in paragraphs:
                if paragraph.startswith("Arguments:"):
                    yield from _flags(owner, paragraph)


def settings(source: Path) -> Iterator[str]:
    table = (source / "common/config/settings.c").read_text()
    for kind, name, rest in re.findall(r'\b(TEXT|PATH|INT|BOOL)\("(\w+)"([^)]*)\)', table):
        yield f"setting {name} is {kind.lower()}"
        if kind == "INT":
            least, most = (bound.strip() for bound in rest.split(",")[2:])
            yield f"setting {name} at least {least}"
            if most.isdigit():
                yield f"setting {name} at most {most}"


def _parts(place: str, schema: Json) -> Iterator[tuple[str, Json]]:
    """A JSON Schema and all that it holds, each with its place as jq writes it."""
    yield place, schema
    for choice in schema.get("anyOf", []):
        yield from _parts(place, choice)
    if "items" in schema:
        yield from _parts(f"{place}[]", schema["items"])
    for name, field in schema.get("properties", {}).items():
        yield from _parts(f"{place}.{name}", field)
    if isinstance(schema.get("additionalProperties"), dict):
        yield from _parts(f"{place}.*", schema["additionalProperties"])


def _types(schema: Json) -> list[str]:
    names: str | list[str] = schema.get("type", [] if "anyOf" in schema else "any")
    return [names] if isinstance(names, str) else names


def _arguments(owner: str, arguments: Json) -> Iterator[str]:
    for place, schema in _parts(f"argument {owner}", arguments):
        yield from (f"{place} is {name}" for name in _types(schema))
        yield from (f"{place} takes {json.dumps(value)}" for value in schema.get("enum", []))
        yield from (f"{place} requires {name}" for name in schema.get("required", []))
        for words, bounds in ("at least", LOWER_BOUNDS), ("at most", UPPER_BOUNDS):
            for key, measure in bounds.items():
                if key in schema:
                    yield f"{place} {measure}{words} {schema[key]}"


def _results(owner: str, result: Json) -> Iterator[str]:
    """A field's types are one fact, since a caller is not ready for another."""
    required: set[str] = set()
    for place, schema in _parts(f"result {owner}", result):
        required.update(f"{place}.{name}" for name in schema.get("required", []))
        if types := _types(schema):
            yield f"{place} is {'always ' if place in required else ''}{' or '.join(types)}"
        yield from (f"{place} gives {json.dumps(value)}" for value in schema.get("enum", []))


def tools(_source: Path) -> Iterator[str]:
    for program in PROGRAMS:
        with Server(program) as server:
            listed = server.request("tools/list", {})["tools"]
        for tool in listed:
            owner = f"{program} {tool['name']}"
            yield f"tool {owner}"
            yield from _arguments(owner, tool["inputSchema"])
            yield from _results(owner, tool.get("outputSchema", {"type": "text"}))


def sql(_source: Path) -> Iterator[str]:
    for table, column, kind in select(COLUMNS):
        yield f"column {table}.{column} is {kind}"
    for name, arguments, result in select(FUNCTIONS):
        yield f"function {name}({arguments}) returns {result}"


def _try_route(program: str, address: str, path: str) -> Iterator[str]:
    ping = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"})
    method, body = ("POST", ping) if path.endswith("/mcp") else ("GET", None)
    connection = HTTPConnection(address)
    connection.request(method, path, body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    text = response.read().decode()
    connection.close()
    if response.status == 200:
        yield f"route {program} {method} {path} gives {response.headers.get_content_type()}"
    for name, kind in re.findall(r"^# TYPE (\S+) (\S+)", text, flags=re.M):
        yield f"metric {program} {name} is {kind}"


def routes(_source: Path) -> Iterator[str]:
    for program in PROGRAMS:
        with subprocess.Popen(
            [program, "serve", "--listen", "127.0.0.1:0"],
            stderr=subprocess.PIPE,
            env={**os.environ, "ANNALS_LOG_LEVEL": "info"},
            text=True,
        ) as server:
            try:
                assert server.stderr
                announced = next(line for line in server.stderr if '"listener"' in line)
                address = urlsplit(json.loads(announced)["url"]).netloc
                for path in PATHS:
                    yield from _try_route(program, address, path)
            finally:
                server.terminate()
                server.communicate()


def migrations(source: Path) -> Iterator[str]:
    for file in sorted(source.glob("schema/[0-9]*.sql")):
        yield f"migration {file.name} has SHA-256 {hashlib.sha256(file.read_bytes()).hexdigest()}"


# Each takes the source tree that the programs were built from.
PARTS: dict[str, Callable[[Path], Iterator[str]]] = {
    part.__name__: part for part in (commands, settings, tools, sql, routes, migrations)
}
