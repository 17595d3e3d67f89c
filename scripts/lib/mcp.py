"""A small client for `annals serve --stdio`."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]

PROTOCOL_VERSION = "2025-06-18"


class ToolError(Exception):
    """The tool refused the call, or failed."""


def find_program(name: str) -> str:
    """The program on the PATH, else the one that `make` built."""
    built = Path(__file__).resolve().parents[2] / "build" / "bin" / name
    return shutil.which(name) or os.fspath(built)


class Server:
    """A server process of our own, for use in a `with` statement."""

    def __init__(self, program: str, *options: str, **settings: str) -> None:
        self.process = subprocess.Popen(
            [program, "serve", "--stdio", *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"ANNALS_LOG_LEVEL": "warn", **os.environ, **settings},
        )
        assert self.process.stdin and self.process.stdout
        self._input, self._output = self.process.stdin, self.process.stdout
        self._last_id = 0
        self.last_seconds = 0.0  # from sending a request to having its answer, unparsed
        self.request(
            "initialize",
            {
                "protocolVersion": PROTOCOL_VERSION,
                "capabilities": {},
                "clientInfo": {"name": "annals-scripts", "version": "1"},
            },
        )
        self._send({"method": "notifications/initialized"})

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *exception: object) -> None:
        self._input.close()
        self._output.close()
        self.process.wait()

    def _send(self, message: Json) -> None:
        self._input.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._input.flush()

    def request(self, method: str, params: Json) -> Json:
        self._last_id += 1
        started = time.perf_counter()
        self._send({"id": self._last_id, "method": method, "params": params})
        for line in self._output:
            self.last_seconds = time.perf_counter() - started
            reply = json.loads(line)
            if reply.get("id") != self._last_id:
                continue
            if "error" in reply:
                raise ToolError(reply["error"]["message"])
            result: Json = reply["result"]
            return result
        raise ConnectionError("the server ended without an answer")

    def _call(self, tool: str, arguments: Json) -> Json:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        if result.get("isError"):
            raise ToolError(f"{tool} {json.dumps(arguments)}: {result['content'][0]['text']}")
        return result

    def call(self, tool: str, arguments: Json) -> Json:
        """The structured result."""
        structured: Json = self._call(tool, arguments)["structuredContent"]
        return structured

    def text(self, tool: str, arguments: Json) -> str:
        """The result of a tool that returns text."""
        return str(self._call(tool, arguments)["content"][0]["text"])

    def pages(self, tool: str, arguments: Json) -> list[Json]:
        """Every page of the result."""
        pages = [self.call(tool, arguments)]
        while offset := pages[-1].get("next_offset"):
            pages.append(self.call(tool, {**arguments, "offset": offset}))
        return pages
