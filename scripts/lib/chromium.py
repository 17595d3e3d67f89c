"""A headless Chromium, over the DevTools protocol on the descriptors 3 and 4."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

COMMAND = [
    "sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh",
    "--headless", "--remote-debugging-pipe",
    # The sandbox does not start as root, nor in most containers.
    "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--hide-scrollbars",
    "--no-startup-window", "--no-first-run", "--disable-extensions",
    "--disable-component-update", "--disable-background-networking", "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # A window loads its address bar's popups as pages, in a process of their own, even unseen.
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess,BackForwardCache",
]


class Failure(Exception):
    pass


class Chromium:
    def __init__(self, commands: int, answers: int) -> None:
        self.commands = commands
        self.answers = answers
        self.calls = 0
        self.unread = b""

    def receive(self) -> Any:
        while b"\0" not in self.unread:
            data = os.read(self.answers, 1 << 20)
            if not data:
                raise Failure("Chromium has ended")
            self.unread += data
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method: str, tab: "Tab | None" = None, /, **params: Any) -> Any:
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": params}
        if tab:
            request["sessionId"] = tab.session
        os.write(self.commands, json.dumps(request).encode() + b"\0")
        while (message := self.receive()).get("id") != self.calls:
            if tab and message.get("sessionId") == tab.session:
                tab.watch(message.get("method"), message.get("params"))
        if "error" in message:
            raise Failure(f"{method}: {message['error']}")
        return message["result"]

    @contextmanager
    def tab(self, base: str) -> Iterator["Tab"]:
        """A tab with storage and a cache of its own, as a new visitor has."""
        context = self.call("Target.createBrowserContext")
        try:
            yield Tab(self, context, base)
        finally:
            self.call("Target.disposeBrowserContext", **context)


class Tab:
    """Fails on an uncaught exception, a breach of the content security policy,
    a dialog, or a request for anything that is not under the base URL."""

    def __init__(self, browser: Chromium, context: dict[str, str], base: str) -> None:
        self.browser = browser
        self.context = context
        self.base = base
        target = browser.call("Target.createTarget", url="about:blank", **context)
        self.session = browser.call("Target.attachToTarget", flatten=True, **target)["sessionId"]
        for domain in "Runtime", "Log", "Network", "Page":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def watch(self, event: str, details: Any) -> None:
        if event in ("Runtime.exceptionThrown", "Page.javascriptDialogOpening"):
            raise Failure(f"{event}: {details}")
        if event == "Log.entryAdded" and details["entry"]["source"] == "security":
            raise Failure(details["entry"]["text"])
        if event == "Network.requestWillBeSent":
            url = details["request"]["url"]
            # The browser's own widgets have data: images.
            if not url.startswith((self.base + "/", "data:")):
                raise Failure(f"a request for {url}")

    def call(self, method: str, **params: Any) -> Any:
        return self.browser.call(method, self, **params)

    def run(self, function: str, *arguments: Any) -> Any:
        answer = self.call("Runtime.evaluate", returnByValue=True, awaitPromise=True,
                           expression=f"({function})(...{json.dumps(arguments)})")
        if "exceptionDetails" in answer:
            raise Failure(answer["result"]["description"])
        return answer["result"].get("value")


@contextmanager
def chromium() -> Iterator[Chromium]:
    """The browser ends when its pipe closes."""
    with (tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
          subprocess.Popen([*COMMAND, f"--user-data-dir={profile}"],
                           stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process):
        assert process.stdin and process.stdout
        yield Chromium(process.stdin.fileno(), process.stdout.fileno())
