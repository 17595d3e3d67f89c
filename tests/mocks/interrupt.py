#!/usr/bin/env python3
"""Run an indexer, and strike at one of its commit points.

    interrupt.py POINT VICTIM COMMAND...

The command reaches the database of ANNALS_DATABASE_URL through this proxy. A
point is just before a COMMIT that has something to commit, or just after any
write has been committed, while the command does not know yet. They count from
1. Nobody else may write to the cluster.

VICTIM, "indexer" or "postgres", gets SIGKILL. This prints which kind of point
that was, or nothing if there were fewer, and exits as a shell would.
"""

import contextlib
import os
import select
import signal
import socket
import struct
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

SOCKET_NAME = ".s.PGSQL.5432"
HAS_WRITTEN = "SELECT pg_current_xact_id_if_assigned() IS NOT NULL"
LAST_ENDED = "SELECT pg_snapshot_xmax(pg_current_snapshot())"


def query(sql: str) -> bytes:
    return b"Q" + struct.pack("!I", len(sql) + 5) + sql.encode() + b"\0"


COMMIT = query("COMMIT")
READY_AND_IDLE = b"Z\0\0\0\5I"


def receive(peer: socket.socket, size: int) -> bytes:
    data = peer.recv(size, socket.MSG_WAITALL) if size else b""
    if len(data) < size:
        raise ConnectionError
    return data


def read_message(peer: socket.socket, header_size: int = 5) -> bytes:
    header = receive(peer, header_size)
    return header + receive(peer, int.from_bytes(header[-4:], "big") - 4)


def ask(server: socket.socket, sql: str) -> bytes:
    """The one cell of a query that is slipped in between the command's own."""
    server.sendall(query(sql))
    cell = b""
    while not (message := read_message(server)).startswith(b"Z"):
        if message.startswith(b"D"):
            cell = message[11:]
    return cell


def kill_postgres(server: socket.socket) -> None:
    """Every process of it, so that none tidies up after the others."""
    postmaster = struct.unpack("3i", server.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]
    os.kill(postmaster, signal.SIGSTOP)
    children = subprocess.run(["pgrep", "-P", str(postmaster)], capture_output=True, check=True).stdout.split()
    for pid in (*map(int, children), postmaster):
        os.kill(pid, signal.SIGKILL)


def relay(client: socket.socket, server: socket.socket, point: int) -> str:
    """Returns at the point, with its kind."""
    server.sendall(read_message(client, header_size=4))
    last_ended = None
    while True:
        sender = select.select([client, server], [], [])[0][0]
        message = read_message(sender)
        kind = None
        if sender is client and message == COMMIT and ask(server, HAS_WRITTEN) == b"t":
            kind = "before"
        elif sender is server and message == READY_AND_IDLE:
            previous, last_ended = last_ended, ask(server, LAST_ENDED)
            if previous not in (None, last_ended):
                kind = "after"
        if kind and (point := point - 1) == 0:
            return kind
        (server if sender is client else client).sendall(message)


def main() -> None:
    point, victim, *command = sys.argv[1:]
    url = os.environ["ANNALS_DATABASE_URL"]
    folder = parse_qs(urlsplit(url).query)["host"][0]
    Path(SOCKET_NAME).unlink(missing_ok=True)

    with socket.create_server(SOCKET_NAME, family=socket.AF_UNIX) as listener:
        listener.settimeout(60)
        environment = {**os.environ, "ANNALS_DATABASE_URL": url.replace(folder, os.getcwd())}
        indexer = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        client = listener.accept()[0]

    with client, socket.socket(socket.AF_UNIX) as server, contextlib.suppress(ConnectionError):
        server.connect(f"{folder}/{SOCKET_NAME}")
        print(relay(client, server, int(point)))
        if victim == "postgres":
            kill_postgres(server)
        else:
            indexer.kill()
    status = indexer.wait()
    sys.exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    main()
