"""A copy of Annals' graph in Apache AGE, and a connection to it through libpq."""

import ctypes
import json
import subprocess
import time
from collections.abc import Iterator

from lib.walks import Graph

NAME = "annals"
KEYS = ("key", "id", "message_id", "sha", "path", "name")
PGRES_COMMAND_OK, PGRES_TUPLES_OK = 1, 2


class AgeError(Exception):
    """AGE refused the statement, ran out of time, or crashed."""


def copy(table: str, rows: list[str]) -> str:
    return f"COPY {table} FROM STDIN;\n" + "".join(row.replace("\\", "\\\\") + "\n" for row in rows) + "\\.\n"


def load_script(graph: Graph) -> Iterator[str]:
    """An id is the number of its label, then 48 bits. AGE numbers labels from 3, as they are made."""
    yield f"CREATE EXTENSION IF NOT EXISTS age; LOAD 'age'; SET search_path = {NAME}, ag_catalog;"
    yield f"SELECT drop_graph(name, true) FROM ag_graph WHERE name = '{NAME}'; SELECT create_graph('{NAME}');"
    ids: dict[str, int] = {}
    for number, (label, keys) in enumerate(graph.by_label.items(), 3):
        ids.update((key, number << 48 | i) for i, key in enumerate(keys, 1))
        yield f"SELECT create_vlabel('{NAME}', '{label}');"
        yield copy(f'"{label}"', [f"{ids[key]}\t{json.dumps(graph.properties[key], ensure_ascii=False)}" for key in keys])
        yield f'CREATE UNIQUE INDEX ON "{label}" (id); CREATE INDEX ON "{label}" USING gin (properties);'
        for name in graph.properties[keys[0]].keys() & KEYS:
            yield f"""CREATE INDEX ON "{label}" (agtype_access_operator(VARIADIC ARRAY[properties, '"{name}"'::agtype]));"""
    for number, (kind, pairs) in enumerate(graph.by_type.items(), 3 + len(graph.by_label)):
        yield f"SELECT create_elabel('{NAME}', '{kind}');"
        yield copy(f'"{kind}"', [f"{number << 48 | i}\t{ids[a]}\t{ids[b]}\t{{}}" for i, (a, b) in enumerate(pairs, 1)])
        yield "".join(f'CREATE INDEX ON "{kind}" ({column});' for column in ("id", "start_id", "end_id"))
    yield "VACUUM ANALYZE;"


def load(url: str, graph: Graph) -> None:
    script = "SET client_min_messages = warning;\n" + "\n".join(load_script(graph))
    subprocess.run(["psql", "-Xq", "-v", "ON_ERROR_STOP=1", url], input=script.encode(), stdout=subprocess.DEVNULL, check=True)


class Age:
    def __init__(self, url: str, seconds: float) -> None:
        self.url, self.seconds = url, seconds
        self.last_seconds = 0.0
        self.pq = ctypes.CDLL("libpq.so.5")
        self.pq.PQconnectdb.restype = self.pq.PQexec.restype = ctypes.c_void_p
        self.pq.PQgetvalue.restype = self.pq.PQerrorMessage.restype = ctypes.c_char_p
        self.connect()

    def connect(self) -> None:
        """After a crash, the server takes a moment to recover."""
        for _ in range(100):
            self.connection = ctypes.c_void_p(self.pq.PQconnectdb(self.url.encode()))
            if self.pq.PQstatus(self.connection) == 0:
                self.fetch(f"LOAD 'age'; SET search_path = ag_catalog; SET statement_timeout = {self.seconds * 1000:.0f}")
                return
            time.sleep(0.2)
        raise ConnectionError(self.pq.PQerrorMessage(self.connection).decode())

    def fetch(self, sql: str) -> list[list[str | None]]:
        pq = self.pq
        started = time.perf_counter()
        result = ctypes.c_void_p(pq.PQexec(self.connection, sql.encode()))
        self.last_seconds = time.perf_counter() - started
        try:
            if pq.PQresultStatus(result) not in (PGRES_COMMAND_OK, PGRES_TUPLES_OK):
                reason = pq.PQerrorMessage(self.connection).decode().splitlines()[0]
                if pq.PQstatus(self.connection) != 0:
                    self.connect()
                raise AgeError(reason)
            return [
                [None if pq.PQgetisnull(result, r, c) else pq.PQgetvalue(result, r, c).decode() for c in range(pq.PQnfields(result))]
                for r in range(pq.PQntuples(result))
            ]
        finally:
            pq.PQclear(result)
