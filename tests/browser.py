#!/usr/bin/env python3
"""Drives a headless Chromium through the steps on standard input.

    browser.py BASE_URL <STEPS

A step is a line of shell words: a method of Steps and its arguments. Elements
are named by a CSS selector, and perhaps a text that they hold. Each step waits
until the page has loaded all that it asked for. At any point an uncaught
exception, a breach of the content security policy, a dialog or a request to
another origin is a failure.
"""

import base64
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time

TIMEOUT_SECONDS = 60
SHIFT = 8
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowUp": 38, "ArrowDown": 40}

FIND = """(selector, text) => [...document.querySelectorAll(selector)]
    .filter(element => element.checkVisibility() && element.textContent.includes(text))"""
IS_SETTLED = """() => document.readyState === "complete" && !window.isLeft &&
    document.querySelector("main h1") !== null && !document.querySelector("[aria-busy]")"""


class Failure(Exception):
    pass


class Chromium:
    """One tab, over the DevTools protocol on the descriptors 3 and 4."""

    def __init__(self, profile, base):
        self.base = base
        self.calls = 0
        self.session = None
        self.unread = b""
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh",
             "--headless", "--remote-debugging-pipe", f"--user-data-dir={profile}",
             # The sandbox does not start as root, nor in most containers.
             "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--hide-scrollbars",
             "--no-startup-window", "--no-first-run", "--disable-extensions",
             "--disable-component-update", "--disable-background-networking", "--no-proxy-server",
             "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        tab = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **tab)["sessionId"]
        for domain in "Runtime", "Log", "Network", "Page":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self.process.stdin.close()
        self.process.wait()

    def receive(self):
        while b"\0" not in self.unread:
            data = os.read(self.process.stdout.fileno(), 1 << 20)
            if not data:
                raise Failure("Chromium has ended")
            self.unread += data
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def watch(self, event, details):
        if event in ("Runtime.exceptionThrown", "Page.javascriptDialogOpening"):
            raise Failure(f"{event}: {details}")
        if event == "Log.entryAdded" and details["entry"]["source"] == "security":
            raise Failure(details["entry"]["text"])
        if event == "Network.requestWillBeSent":
            url = details["request"]["url"]
            # The browser's own widgets have data: images.
            if not url.startswith((self.base + "/", "data:")):
                raise Failure(f"a request for {url}")

    def call(self, method, **params):
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": params}
        if self.session:
            request["sessionId"] = self.session
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (message := self.receive()).get("id") != self.calls:
            self.watch(message.get("method"), message.get("params"))
        if "error" in message:
            raise Failure(f"{method}: {message['error']}")
        return message["result"]

    def run(self, function, *arguments):
        answer = self.call("Runtime.evaluate", returnByValue=True, awaitPromise=True,
                           expression=f"({function})(...{json.dumps(arguments)})")
        if "exceptionDetails" in answer:
            raise Failure(answer["result"]["description"])
        return answer["result"].get("value")


class Steps:
    def __init__(self, chromium):
        self.tab = chromium
        self.window("1280", "800")
        self.scheme("light")

    def _wait(self, function, *arguments):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not self.tab.run(function, *arguments):
            if time.monotonic() > deadline:
                raise Failure("the page does not finish loading")
            time.sleep(0.02)

    def _count(self, selector, text):
        return self.tab.run(f"(...a) => ({FIND})(...a).length", selector, text)

    def _click(self, selector, text, modifiers):
        self.see(selector, text)
        x, y = self.tab.run(f"""(...a) => {{
            const [element] = ({FIND})(...a);
            element.scrollIntoView({{ block: "center" }});
            const [box] = element.getClientRects();
            return [box.x + box.width / 2, box.y + box.height / 2];
        }}""", selector, text)
        for kind in "mousePressed", "mouseReleased":
            self.tab.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left",
                          clickCount=1, modifiers=modifiers)
        self._wait(IS_SETTLED)

    def window(self, width, height):
        self.tab.call("Emulation.setDeviceMetricsOverride", width=int(width), height=int(height),
                      deviceScaleFactor=1, mobile=False)

    def scheme(self, name):
        """The system's preference: light or dark."""
        self.tab.call("Emulation.setEmulatedMedia",
                      features=[{"name": "prefers-color-scheme", "value": name}])

    def open(self, path):
        self.tab.run("() => window.isLeft = true")
        self.tab.call("Page.navigate", url=self.tab.base + path)
        self._wait(IS_SETTLED)

    def reload(self):
        self.tab.run("() => window.isLeft = true")
        self.tab.call("Page.reload")
        self._wait(IS_SETTLED)

    def block_storage(self):
        """As blocking all cookies does, from the next page on."""
        self.tab.call("Page.addScriptToEvaluateOnNewDocument", source="""
            for (const area of ["localStorage", "sessionStorage"])
                Object.defineProperty(window, area, {
                    get() { throw new DOMException("Access is denied", "SecurityError"); },
                });""")

    def back(self):
        self.tab.run("""() => new Promise(resolve => {
            addEventListener("popstate", () => resolve(), { once: true });
            history.back();
        })""")
        self._wait(IS_SETTLED)

    def click(self, selector, text=""):
        self._click(selector, text, 0)

    def shift_click(self, selector, text=""):
        self._click(selector, text, SHIFT)

    def type(self, text):
        self.tab.call("Input.insertText", text=text)

    def press(self, *keys):
        """Each is a character, or one of KEY_CODES, perhaps after "Shift+"."""
        for chord in keys:
            key = chord.removeprefix("Shift+")
            text = "\r" if key == "Enter" else "" if key in KEY_CODES else key
            for kind in "keyDown", "keyUp":
                self.tab.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                              windowsVirtualKeyCode=KEY_CODES.get(key, 0),
                              modifiers=SHIFT if key != chord else 0)
            self._wait(IS_SETTLED)

    def search(self, text):
        self.press("/")
        self.type(text)
        self.press("Enter")

    def see(self, selector, text=""):
        if not self._count(selector, text):
            raise Failure("there is no such element")

    def lack(self, selector, text=""):
        if self._count(selector, text):
            raise Failure("there is such an element")

    def at(self, path):
        self.holds(f"location.pathname + location.search === {json.dumps(path)}")

    def fits(self):
        """Nothing makes the page wider than the window."""
        self.holds("document.documentElement.scrollWidth <= innerWidth")

    def holds(self, expression):
        if not self.tab.run(f"() => Boolean({expression})"):
            raise Failure("it is not so")

    def screenshot(self, path):
        with open(path, "wb") as file:
            file.write(base64.b64decode(self.tab.call("Page.captureScreenshot")["data"]))


def take_steps(chromium):
    steps = Steps(chromium)
    for line in filter(str.strip, sys.stdin):
        name, *arguments = shlex.split(line)
        try:
            getattr(steps, name)(*arguments)
        except Failure as failure:
            page = chromium.run("() => `${location.href}\\n${document.body.innerText}`")
            sys.exit(f"{page[:1500]}\n\n{line.strip()}: {failure}")


def main():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        chromium = Chromium(profile, sys.argv[1])
        try:
            take_steps(chromium)
        finally:
            chromium.close()


if __name__ == "__main__":
    main()
