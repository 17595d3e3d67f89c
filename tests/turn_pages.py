#!/usr/bin/env python3
"""turn_pages.py MAX_BYTES... <CALLS

Each line of CALLS is a tool and its arguments. For each limit, this follows the
answer's own advice from page to page, as an agent would. Every page must be within
the limit, and together they must hold just what the answer without a limit holds.
It prints each limit, and the tools that needed more than one page.
"""

import json
import re
import subprocess
import sys

MAIN = {
    "search": "lines files matches history", "read_file": "content", "blame": "lines",
    "list_files": "entries", "why": "origins", "line_history": "commits", "get_commit": "diff",
    "search_commits": "commits", "diff_revisions": "diff files", "search_threads": "threads",
    "list_threads": "threads", "get_thread": "messages", "get_message": "text",
    "search_patches": "threads", "get_patch": "text", "compare_patches": "diff",
    "review_patch": "hunks", "search_authors": "authors", "get_author": "threads", "query": "rows",
    "find_references": "references", "list_series": "series", "get_series": "diff",
}  # fmt: skip

server = subprocess.Popen(["annals", "serve", "--stdio"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def call(tool, arguments):
    """The answer, and its notes."""
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    server.stdin.write(json.dumps(request).encode() + b"\n")
    server.stdin.flush()
    result = json.loads(server.stdout.readline())["result"]
    texts = [block["text"] for block in result["content"]]
    assert not result.get("isError"), (tool, arguments, texts)
    size = sum(len(text.encode()) for text in texts)
    assert size <= arguments.get("max_bytes", size), (tool, arguments, size)
    if tool == "grep":
        return texts[0], " ".join(texts[1:])
    answer = json.loads(texts[0])
    return answer, " ".join(answer.get("notes", []))


def at(answer, path):
    for key in path.split("."):
        answer = answer[key]
    return answer


def assert_same(whole, joined, was_shortened, context):
    if was_shortened:
        count = lambda value: len(value.splitlines() if isinstance(value, str) else value)
        assert count(joined) == count(whole), context
    else:
        assert joined == whole, context


def turn_lists(tool, arguments, whole, first, notes):
    joined = {path: list(at(first, path)) for path in first.get("list_totals", {})}
    page = first
    while "next_list_page" in page:
        page, _ = call(tool, {**arguments, "list_page": page["next_list_page"]})
        for path, items in joined.items():
            items += at(page, path)
    for path, items in joined.items():
        assert_same(at(whole, path), items, "shortened" in notes, (tool, arguments, path))
    return bool(joined)


def next_arguments(tool, arguments, answer, notes):
    if way := re.search(r'Go on with "(\| tail.*?)"', notes):
        return {**arguments, "command": f"{arguments['command']} {way[1]}"}
    if way := re.search(r"Go on with (\w+) (\d+)\.", notes):
        assert way[1] != "offset" or answer["next_offset"] == int(way[2])
        return {**arguments, way[1]: int(way[2])}
    if tool == "query" and answer["next_offset"]:
        return {**arguments, "offset": answer["next_offset"]}
    return None


def turn(tool, arguments, limit):
    whole, _ = call(tool, arguments)
    arguments = {**arguments, "max_bytes": limit}
    answer, notes = call(tool, arguments)
    was_cut = tool != "grep" and turn_lists(tool, arguments, whole, answer, notes)
    fields = [field for field in MAIN.get(tool, "").split() if field in whole]
    if tool != "grep" and not fields:
        return was_cut

    main = (lambda page: page[fields[0]]) if fields else (lambda page: page)
    joined, was_shortened = main(answer), "shortened" in notes
    while len(joined) < len(main(whole)) and (arguments := next_arguments(tool, arguments, answer, notes)):
        answer, notes = call(tool, arguments)
        joined += main(answer)
        was_cut, was_shortened = True, was_shortened or "shortened" in notes
        if tool == "blame":
            assert set(answer["commits"]) == {line["commit"] for line in answer["lines"]}
    assert_same(main(whole), joined[: len(main(whole))], was_shortened, (tool, arguments))
    return was_cut


calls = [line.split(" ", 1) for line in sys.stdin]
for limit in map(int, sys.argv[1:]):
    print(limit, *sorted({tool for tool, arguments in calls if turn(tool, json.loads(arguments), limit)}))
server.stdin.close()
sys.exit(server.wait())
