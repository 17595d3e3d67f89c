#!/usr/bin/env python3
"""The routes of GitHub's and Patchwork's APIs that publishing uses, on loopback.

usage: forges.py FOLDER

It writes its URL to FOLDER/url, and a line to FOLDER/created for each thing that
it creates. GitHub is under /github and Patchwork under /patchwork. Each list
begins with somebody else's item, and a page holds one.

Each line of FOLDER/faults spoils one POST. It is a status or "drop", which
closes the connection, and has a "+" before it if the thing is created anyway.
Patchwork lacks the patches that FOLDER/missing names.
"""

import json
import re
import sys
import zlib
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

Json = dict[str, Any]

FOLDER = Path(sys.argv[1])
TOKENS = {"github": "Bearer github-secret", "patchwork": "Token patchwork-secret"}
REPO = "/github/repos/oven/oven"
LINK = "https://forge.invalid/"
TIME = "2020-02-01T12:00:00Z"
LISTS: defaultdict[tuple[str, str], list[Json]] = defaultdict(list)


def lines_of(name: str) -> list[str]:
    return (FOLDER / name).read_text().splitlines() if (FOLDER / name).exists() else []


def next_fault() -> str:
    first, *rest = lines_of("faults") or [""]
    (FOLDER / "faults").write_text("".join(f"{fault}\n" for fault in rest))
    return first


def review(sent: Json) -> Json:
    links = {"html": {"href": LINK}, "pull_request": {"href": LINK}}
    return {"id": 1, "node_id": "n", "user": None, "body": sent.get("body", ""), "state": "COMMENTED",
            "commit_id": sent.get("commit_id"), "html_url": LINK, "pull_request_url": LINK, "_links": links,
            "author_association": "NONE"}


def check_run(sent: Json) -> Json:
    output = {"title": None, "summary": None, "text": None, "annotations_count": 0, "annotations_url": LINK}
    return {"id": 1, "node_id": "n", "name": "annals", "head_sha": "", "external_id": None, "url": LINK,
            "html_url": LINK, "details_url": None, "status": "completed", "conclusion": None, "started_at": TIME,
            "completed_at": TIME, "check_suite": None, "app": None, "pull_requests": [],
            **sent, "output": {**output, **sent.get("output", {})}}


def status(sent: Json) -> Json:
    return {"id": 1, "node_id": "n", "url": LINK, "avatar_url": None, "state": "success", "description": None,
            "target_url": None, "context": "other", "created_at": TIME, "updated_at": TIME, "creator": None, **sent}


def check(sent: Json) -> Json:
    return {"id": 1, "url": LINK, "user": {"id": 1, "url": LINK, "username": "someone"}, "date": TIME[:-1],
            "state": "success", "target_url": None, "context": "annals", "description": None, **sent}


# For each kind: the route that creates one and its status, the route that lists them, and its answer.
KINDS = {
    "review": (REPO + r"/pulls/(\d+)/reviews", 200, REPO + r"/pulls/(\d+)/reviews", review),
    "check_run": (REPO + r"/check-runs()", 201, REPO + r"/commits/(\w+)/check-runs", check_run),
    "status": (REPO + r"/statuses/(\w+)", 201, REPO + r"/commits/(\w+)/statuses", status),
    "check": (r"/patchwork/patches/(\d+)/checks/", 201, r"/patchwork/patches/(\d+)/checks/", check),
}


def patches(query: dict[str, str]) -> list[Json]:
    if query["project"] != "oven" or query["msgid"] in lines_of("missing"):
        return []
    return [{"id": zlib.crc32(query["msgid"].encode()), "msgid": f"<{query['msgid']}>", "state": "new",
             "delegate": None}]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def reply(self, code: int, body: object, link: str = "") -> None:
        text = json.dumps(body).encode()
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        if link:
            self.send_header("Link", f'<{link}>; rel="next"')
        self.end_headers()
        self.wfile.write(text)

    def has_token(self) -> bool:
        return str(self.headers["Authorization"]) == TOKENS[self.path.split("/")[1]]

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        page = int(query.get("page", 1))
        if not self.has_token():
            return self.reply(401, {"message": "Bad credentials"})
        if url.path == "/patchwork/patches/":
            return self.reply(200, patches(query))
        for kind, (_, _, route, make) in KINDS.items():
            if found := re.fullmatch(route, url.path):
                items = [make({}), *LISTS[kind, found[1]]]
                shown = items[page - 1 : page]
                link = f"{url.path}?{urlencode({**query, 'page': page + 1})}" if page < len(items) else ""
                body = {"total_count": len(items), "check_runs": shown} if kind == "check_run" else shown
                return self.reply(200, body, link)
        return self.reply(404, {"message": "Not Found"})

    def do_POST(self) -> None:
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if not self.has_token():
            return self.reply(401, {"message": "Bad credentials"})
        for kind, (route, code, _, make) in KINDS.items():
            if found := re.fullmatch(route, self.path):
                return self.create(kind, found[1] or sent["head_sha"], sent, code, make(sent))
        return self.reply(404, {"message": "Not Found"})

    def create(self, kind: str, owner: str, sent: Json, code: int, made: Json) -> None:
        fault = next_fault()
        if not fault or fault.startswith("+"):
            LISTS[kind, owner].append(made)
            with (FOLDER / "created").open("a") as created:
                print(json.dumps({"kind": kind, "owner": owner, **sent}), file=created)
        if fault.endswith("drop"):
            self.close_connection = True
        elif fault:
            self.reply(int(fault), {"message": f"Not with {self.headers['Authorization']}"})
        else:
            self.reply(code, made)


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    (FOLDER / "url").write_text(f"http://127.0.0.1:{server.server_port}")
    server.serve_forever()
