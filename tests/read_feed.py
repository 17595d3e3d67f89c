#!/usr/bin/env python3
"""Prints a feed as JSON, as feedparser reads it. Fails unless it is sound Atom.

    read_feed.py URL <FEED
"""

import html
import json
import sys

import feedparser


def links(item):
    return {link.rel: link.href for link in item.links}


def text_of(entry):
    """Markup that came from the mail would be left here as tags."""
    markup = entry.content[0].value.removeprefix("<pre>").removesuffix("</pre>")
    assert "<" not in markup, markup
    return html.unescape(markup)


parsed = feedparser.parse(
    sys.stdin.buffer,
    response_headers={"content-location": sys.argv[1], "content-type": "application/atom+xml"},
    sanitize_html=False,
)
assert not parsed.bozo and parsed.version == "atom10", parsed.get("bozo_exception")
assert all(item.updated_parsed and item.title_detail.type == "text/plain" for item in [parsed.feed, *parsed.entries])
entries = [
    {key: entry[key] for key in ("id", "title", "author", "updated")} | links(entry) | {"text": text_of(entry)}
    for entry in parsed.entries
]
print(json.dumps({key: parsed.feed[key] for key in ("id", "title", "updated")} | links(parsed.feed) | {"entries": entries}))
