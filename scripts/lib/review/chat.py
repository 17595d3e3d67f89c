"""The chat model that the environment's ANNALS_CHAT_ settings name."""

import json
import os
import urllib.parse
import urllib.request

from lib.mcp import Json, Server, ToolError

MOST_TURNS = 40
TIMEOUT_SECONDS = 600


def is_set() -> bool:
    return bool(os.environ.get("ANNALS_CHAT_URL"))


class Chat:
    def __init__(self) -> None:
        if not is_set():
            raise SystemExit("ANNALS_CHAT_URL is not set\nhint: Set it and ANNALS_CHAT_MODEL in the environment.")
        url = urllib.parse.urlsplit(os.environ["ANNALS_CHAT_URL"])
        path = url.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        self.url = url._replace(path=path).geturl()
        self.headers = {"Content-Type": "application/json"}
        self.tokens = 0
        if key := os.environ.get("ANNALS_CHAT_API_KEY"):
            usual = "api-key" if "api-version=" in url.query else "Authorization"
            header = os.environ.get("ANNALS_CHAT_API_KEY_HEADER", usual)
            self.headers[header] = f"Bearer {key}" if header.lower() == "authorization" else key

    def _reply(self, request: Json) -> Json:
        body = json.dumps({"model": os.environ.get("ANNALS_CHAT_MODEL"), **request}).encode()
        with urllib.request.urlopen(urllib.request.Request(self.url, body, self.headers), timeout=TIMEOUT_SECONDS) as sent:
            answer = json.load(sent)
        self.tokens += answer.get("usage", {}).get("total_tokens", 0)
        message: Json = answer["choices"][0]["message"]
        return message

    def ask(self, prompt: str, server: Server | None = None) -> Json:
        """The JSON object in its last answer, or an empty one. It may call the server's tools first."""
        request: Json = {"messages": [{"role": "user", "content": prompt}]}
        if server:
            request["tools"] = [
                {
                    "type": "function",
                    "function": {"name": t["name"], "description": t["description"], "parameters": t["inputSchema"]},
                }
                for t in server.request("tools/list", {})["tools"]
            ]
        for _ in range(MOST_TURNS):
            message = self._reply(request)
            if not server or not message.get("tool_calls"):
                return object_in(message.get("content") or "")
            request["messages"].append(message)
            for call in message["tool_calls"]:
                text = call_tool(server, call["function"]["name"], call["function"]["arguments"])
                request["messages"].append({"role": "tool", "tool_call_id": call["id"], "content": text})
        return {}


def call_tool(server: Server, tool: str, arguments: str) -> str:
    """The answer or the error, as a model reads it."""
    try:
        return server.text(tool, json.loads(arguments or "{}"))
    except (ToolError, json.JSONDecodeError) as error:
        return f"error: {error}"


def object_in(text: str) -> Json:
    try:
        found: Json = json.loads(text[text.index("{") : text.rindex("}") + 1])
    except ValueError:
        return {}
    return found
