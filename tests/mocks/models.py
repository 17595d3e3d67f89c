#!/usr/bin/env python3
"""An OpenAI-compatible API on loopback, with no model behind it.

usage: models.py FOLDER

It writes its URL to FOLDER/url, and a line for each request to FOLDER/requests.
Each line of FOLDER/faults spoils one request, and a line that ends in "!" all
that follow. An embedding is made of the text's words, so shared words mean
closeness; FOLDER/synonyms has pairs that count as one. The chat model finds one
feature in each thread, and a position in each message.

For a pass of the reviewer, it plays FOLDER/PASS.json: an array with a step for
each turn, of which the last repeats. A step has "calls" of tools, an "answer" or
a "status", and may "wait" for a file of FOLDER to appear. Without a script it
finds nothing, and lets every finding stand. FOLDER/passes gets each request.
"""

import functools
import json
import math
import random
import re
import sys
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

FOLDER = Path(sys.argv[1])
LOCK = threading.Lock()
MESSAGE = re.compile(r"^=== message_id (\S+), author_id (\d+) .*\n(?:(?:Subject|Files): .*\n)*((?:(?!=== ).*\n?)*)", re.M)

# In the shapes that real providers use. Each is a fault, and answers any request that has "provoke_NAME".
PROVIDER_ERRORS = {
    "llama": (500, {"error": {"code": 500, "message": "input is too large to process", "type": "server_error"}}),
    "flagged": (403, {"error": {"code": 403, "message": "Your input was flagged", "metadata": {"reasons": ["x"]}}}),
    "filter": (400, {"error": {"code": "content_filter", "message": "The prompt was not let through"}}),
    "refusal": (400, {"error": {"message": "no, thank you"}}),
    "inside": (200, {"error": {"code": 502, "message": "the provider is down"}}),
    "array": (404, [{"error": {"code": 404, "message": "no such model here", "status": "NOT_FOUND"}}]),
    "quota": (429, {"error": {"message": "too many requests this minute"}}),
}


def lines_of(name):
    return (FOLDER / name).read_text().splitlines() if (FOLDER / name).exists() else []


def next_fault():
    with LOCK:
        faults = lines_of("faults")
        if faults and not faults[0].endswith("!"):
            (FOLDER / "faults").write_text("".join(f"{fault}\n" for fault in faults[1:]))
    return faults[0].rstrip("!") if faults else ""


@functools.cache
def direction(word, size):
    rng = random.Random(word)
    return [(rng.randrange(size), rng.choice((-1, 1))) for _ in range(8)]


def embed(text, size, synonyms):
    vector = [0.0] * size
    for word, count in Counter(re.findall(r"[a-z_]{3,}", text.lower())).items():
        for place, sign in direction(synonyms.get(word, word), size):
            vector[place] += sign * (1 + math.log(count))
    return vector


def findings(prompt):
    earlier = re.search(r"earlier messages:\n(.*)\n", prompt)
    found = json.loads(earlier[1]) if earlier else {}
    subject = prompt.split("\n")[0].removeprefix("Thread: ")
    slug = "-".join(re.findall(r"[a-z0-9]+", subject.lower()))[:50].strip("-")
    for message_id, author, text in MESSAGE.findall(prompt):
        if quotable := [line for line in text.split("\n") if len(line.strip()) >= 12]:
            citations = [{"message_id": message_id, "quote": quotable[0]}]
            feature = {"slug": slug, "name": subject, "description": quotable[0], "status": "proposed"}
            found.setdefault("features", [{**feature, "citations": citations, "distinct_because": "its own thread"}])
            position = {"author_id": int(author), "stance": "reviews", "summary": quotable[0], "feature_slug": slug}
            found.setdefault("positions", []).append({**position, "citations": citations})
    if known := json.loads(re.search(r"Known already: (.*)", prompt)[1])["features"]:
        found["features"][0]["existing_id"] = known[0]["id"]
    return found if "features" in found else {"skip_reason": "It has no words of its own."}


def chat(request, fault):
    greets = len(request["messages"]) == 1
    text, finish = "Hello." if greets else json.dumps(findings(request["messages"][1]["content"])), "stop"
    if fault == "prose":
        text = "What an interesting thread."
    elif fault == "cut":
        text, finish = text[:40], "length"
    elif fault == "invent":
        text = text.replace('"quote": "', '"quote": "Never ')
    choice = {"index": 0, "message": {"role": "assistant", "content": f"```json\n{text}\n```"}, "finish_reason": finish}
    usage = {"total_tokens": 1000}
    if fault == "parts":
        thought = {"type": "thinking", "thinking": [{"type": "text", "text": "{hmm"}]}
        choice["message"]["content"] = [thought, *({"type": "text", "text": part} for part in (text[:9], text[9:]))]
    elif fault == "ollama":
        usage["prompt_tokens"] = min(len(json.dumps(request)) // 4, 2048)
    return {"object": "chat.completion", "choices": [choice], "usage": usage}


def review(request: dict[str, Any], name: str) -> tuple[int, dict[str, Any]]:
    with LOCK, open(FOLDER / "passes", "a") as log:
        print(json.dumps({"pass": name, **request}), file=log)
    steps = json.loads("".join(lines_of(f"{name}.json")) or "[{}]")
    turn = sum(message["role"] == "assistant" for message in request["messages"])
    step = steps[-1 if request.get("tool_choice") == "none" else min(turn, len(steps) - 1)]
    while not (FOLDER / step.get("wait", "url")).exists():
        time.sleep(0.05)
    if "status" in step:
        return step["status"], {"error": {"message": "not now"}}
    usual = {
        "describe": {"text": "It changes the oven."},
        "refute": {"verdicts": [{"id": n, "verdict": "stands"} for n in range(1, 20)]},
        "verify": {"verdicts": [{"id": n, "verdict": "open"} for n in range(1, 20)]},
    }
    message: dict[str, Any] = {"role": "assistant", "content": None}
    if "calls" in step:
        message["tool_calls"] = [
            {"id": f"call{n}", "type": "function", "function": {"name": tool, "arguments": json.dumps(arguments)}}
            for n, (tool, arguments) in enumerate(step["calls"])
        ]
    else:
        message["content"] = json.dumps(step.get("answer", usual.get(name, {"findings": []})))
    return 200, {"choices": [{"message": message}], "usage": {"total_tokens": step.get("tokens", 1000)}}


def embeddings(request, fault):
    size = 7 if fault == "short" else request.get("dimensions", 384)
    synonyms = dict(line.split() for line in lines_of("synonyms"))
    data = [{"index": i, "embedding": embed(text, size, synonyms)} for i, text in enumerate(request["input"])]
    return {"object": "list", "model": request["model"], "data": data[::-1]}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request, fault = json.loads(body), next_fault()
        keys = {name: self.headers[name] for name in ("Authorization", "api-key")}
        turns = [turn["content"] for turn in request.get("messages", [])]
        with LOCK, open(FOLDER / "requests", "a") as log:
            print(json.dumps({"path": self.path, **keys, "bytes": len(body), "last": turns[-1:], "at": time.time()}), file=log)
        if fault == "stall":
            time.sleep(30)
        if fault in PROVIDER_ERRORS:
            self.answer(*PROVIDER_ERRORS[fault], retry_after=False)
        elif marked := [name for name in PROVIDER_ERRORS if f"provoke_{name}".encode() in body]:
            self.answer(*PROVIDER_ERRORS[marked[0]])
        elif fault.isdigit():
            self.answer(int(fault), {"error": {"message": "not now"}})
        elif b"unembeddable" in body or (fault == "narrow" and len(body) > 8000):
            self.answer(400, {"error": {"message": "maximum context length exceeded"}})
        elif task := re.search(r"^# Your task: (\w+)", "".join(turns[:1]), re.M):
            self.answer(*review(request, task[1]))
        else:
            self.answer(200, (chat if "/chat/completions" in self.path else embeddings)(request, fault))

    def answer(self, status, value, retry_after=True):
        body = json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        if status == 429 and retry_after:
            self.send_header("Retry-After", "1")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
(FOLDER / "url").write_text(f"http://127.0.0.1:{server.server_port}/v1\n")
server.serve_forever()
