#!/usr/bin/env python3
"""Drives a headless Chromium through steps.

    browser.py BASE_URL <STEPS
    browser.py --serve REQUESTS ANSWERS

A step is a line of shell words: a method of Steps and its arguments. Elements
are named by a CSS selector, and perhaps a text that they hold. Each step waits
until the page has loaded all that it asked for, and one that expects something
waits until it is so. At any point an uncaught
exception, a breach of the content security policy, a dialog or a request to
another origin is a failure.

With --serve, one browser takes many lists of steps. They come through the named
pipe REQUESTS, after a line with the base URL. What failed, or "ok", goes to the
named pipe ANSWERS. An empty request ends it.

A list that begins with "open" gets a tab of its own. That costs as much as ten
steps, so the lists that begin with "visit" share one for each server, and must
leave its storage as they found it.
"""

import base64
import json
import shlex
import sys
import time
import traceback
from contextlib import ExitStack
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "scripts"))

from lib.chromium import Chromium, Failure, Tab, chromium

TIMEOUT_SECONDS = 60
MAX_CLICKS = 5
SHIFT = 8
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowUp": 38, "ArrowDown": 40}

FIND = """(selector, text) => [...document.querySelectorAll(selector)]
    .filter(element => element.checkVisibility() && element.textContent.includes(text))"""
IS_SETTLED = """() => document.readyState === "complete" && !window.isLeft &&
    document.querySelector("main h1") !== null && !document.querySelector("[aria-busy]")"""
# What comes near the window is laid out a frame later, or loaded later still, and
# may move the element. So a click that lands elsewhere is stopped, to be made again.
AIM = """async (element, across) => {
    let box;
    do {
        element.scrollIntoView({ block: "center" });
        [box] = element.getClientRects();
        await new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)));
    } while (element.getClientRects()[0].y !== box.y);
    window.isMissed = true;
    addEventListener("click", event => {
        if (window.isMissed = !element.contains(event.target)) {
            event.preventDefault();
            event.stopImmediatePropagation();
        }
    }, { capture: true, once: true });
    return [box.x + 1 + (box.width - 2) * across, box.y + box.height / 2];
}"""
AXE = ROOT / "tests/web/node_modules/axe-core/axe.min.js"
FIND_FAULTS = """async rules => (await axe.run({ ...rules, resultTypes: ["violations"], preload: false }))
    .violations.filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.slice(0, 3).map(node => `${id}: ${node.html} ${node.failureSummary}`))"""


def is_page_gone(failure: Failure) -> bool:
    return "navigated" in str(failure) or "context was destroyed" in str(failure)


class Steps:
    def __init__(self, tab: Tab) -> None:
        self.tab = tab
        self.window("1280", "800")
        self.scheme("light")

    def _wait(self, function: str, *arguments: str, otherwise: str = "the page does not finish loading") -> None:
        deadline = time.monotonic() + TIMEOUT_SECONDS
        # The page polls itself, which costs far less than a call for each try.
        waiting = f"""async (...a) => {{
            for (let tries = 0; tries < 25 && !window.isLeft; tries++) {{
                if (await ({function})(...a))
                    return true;
                await new Promise(resolve => setTimeout(resolve, 20));
            }}
        }}"""
        while time.monotonic() < deadline:
            try:
                if self.tab.run(waiting, *arguments):
                    return
            except Failure as failure:
                if not is_page_gone(failure):
                    raise
            time.sleep(0.02)
        raise Failure(otherwise)

    def _click(self, selector: str, text: str, modifiers: int = 0, across: float = 0.5) -> None:
        for _ in range(MAX_CLICKS):
            self.see(selector, text)
            x, y = self.tab.run(f"(...a) => ({AIM})(({FIND})(...a)[0], {across})", selector, text)
            for kind in "mousePressed", "mouseReleased":
                self.tab.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left",
                              clickCount=1, modifiers=modifiers)
            self._wait(IS_SETTLED)
            if not self._is_missed():
                return
        raise Failure("something else takes the click")

    def _is_missed(self) -> bool:
        try:
            return bool(self.tab.run("() => window.isMissed"))
        except Failure as failure:
            if not is_page_gone(failure):
                raise
            return False

    def window(self, width: str, height: str) -> None:
        self.tab.call("Emulation.setDeviceMetricsOverride", width=int(width), height=int(height),
                      deviceScaleFactor=1, mobile=False)

    def scheme(self, name: str) -> None:
        """The system's preference: light or dark."""
        self.tab.call("Emulation.setEmulatedMedia",
                      features=[{"name": "prefers-color-scheme", "value": name}])

    def open(self, path: str) -> None:
        self.tab.run("() => window.isLeft = true")
        self.tab.call("Page.navigate", url=self.tab.base + path)
        self._wait(IS_SETTLED)

    def visit(self, path: str) -> None:
        """As a link would, without loading the reader anew."""
        if self.tab.run("() => location.href") == "about:blank":
            self.open(path)
            return
        self.tab.run("""href => {
            const anchor = Object.assign(document.createElement("a"), { href });
            document.body.append(anchor);
            anchor.click();
            anchor.remove();
        }""", self.tab.base + path)
        self._wait(IS_SETTLED)

    def new_tab(self) -> None:
        """The other stays open."""
        self.tab = Tab(self.tab.browser, self.tab.context, self.tab.base)

    def server(self, state: str) -> None:
        """Whether it can be reached: up or down."""
        self.tab.call("Network.setBlockedURLs", urls={"up": [], "down": ["*"]}[state])

    def reload(self) -> None:
        self.tab.run("() => window.isLeft = true")
        self.tab.call("Page.reload")
        self._wait(IS_SETTLED)

    def block_storage(self) -> None:
        """As blocking all cookies does, from the next page on."""
        self.tab.call("Page.addScriptToEvaluateOnNewDocument", source="""
            for (const area of ["localStorage", "sessionStorage"])
                Object.defineProperty(window, area, {
                    get() { throw new DOMException("Access is denied", "SecurityError"); },
                });""")

    def back(self) -> None:
        self.tab.run("""() => new Promise(resolve => {
            addEventListener("popstate", () => resolve(), { once: true });
            history.back();
        })""")
        self._wait(IS_SETTLED)

    def click(self, selector: str, text: str = "") -> None:
        self._click(selector, text)

    def click_start(self, selector: str, text: str = "") -> None:
        """Where a line has its number."""
        self._click(selector, text, across=0)

    def shift_click(self, selector: str, text: str = "") -> None:
        self._click(selector, text, SHIFT)

    def type(self, text: str) -> None:
        self.tab.call("Input.insertText", text=text)

    def press(self, *keys: str) -> None:
        """Each is a character, or one of KEY_CODES, perhaps after "Shift+"."""
        for chord in keys:
            key = chord.removeprefix("Shift+")
            text = "\r" if key == "Enter" else "" if key in KEY_CODES else key
            for kind in "keyDown", "keyUp":
                self.tab.call("Input.dispatchKeyEvent", type=kind, key=key, text=text,
                              windowsVirtualKeyCode=KEY_CODES.get(key, 0),
                              modifiers=SHIFT if key != chord else 0)
            self._wait(IS_SETTLED)

    def search(self, text: str) -> None:
        self.press("/")
        self.type(text)
        self.press("Enter")

    def see(self, selector: str, text: str = "") -> None:
        self._wait(f"(...a) => ({FIND})(...a).length > 0", selector, text, otherwise="there is no such element")

    def in_sight(self, selector: str, text: str = "") -> None:
        """Its start is in the window, with nothing over it."""
        self.see(selector, text)
        self._wait(f"""async (...a) => {{
            await new Promise(resolve => requestAnimationFrame(() => requestAnimationFrame(resolve)));
            const [element] = ({FIND})(...a), [box] = element.getClientRects();
            return element.contains(document.elementFromPoint(box.x + 4, box.y + 8));
        }}""", selector, text, otherwise="it is out of sight")

    def accessible(self) -> None:
        """axe-core finds no serious or critical fault, in either theme."""
        if not self.tab.run("() => Boolean(window.axe)"):
            self.tab.call("Runtime.evaluate", expression=AXE.read_text())
        for scheme, rules in ("dark", {"runOnly": "color-contrast"}), ("light", {}):
            self.scheme(scheme)
            if faults := self.tab.run(FIND_FAULTS, rules):
                raise Failure(f"in the {scheme}:\n" + "\n".join(faults))

    def lack(self, selector: str, text: str = "") -> None:
        if self.tab.run(f"(...a) => ({FIND})(...a).length", selector, text):
            raise Failure("there is such an element")

    def at(self, path: str) -> None:
        self.holds(f"location.href === {json.dumps(self.tab.base + path)}")

    def fits(self) -> None:
        """Nothing makes the page wider than the window."""
        self.holds("document.documentElement.scrollWidth <= innerWidth")

    def holds(self, expression: str) -> None:
        self._wait(f"() => Boolean({expression})", otherwise="it is not so")

    def screenshot(self, path: str) -> None:
        with open(path, "wb") as file:
            file.write(base64.b64decode(self.tab.call("Page.captureScreenshot")["data"]))


def take_steps(tab: Tab, lines: list[str]) -> str:
    steps = Steps(tab)
    for line in filter(str.strip, lines):
        name, *arguments = shlex.split(line)
        try:
            getattr(steps, name)(*arguments)
        except Failure as failure:
            page = steps.tab.run("() => `${document.body.innerText.slice(0, 1500)}\\n\\n${location.href}`")
            return f"{page}\n\n{line.strip()}: {failure}"
    return "ok"


def serve(browser: Chromium, requests: Path, answers: Path) -> None:
    shared: dict[str, Tab] = {}
    with ExitStack() as at_end:
        while request := requests.read_text().splitlines():
            base, *lines = request
            try:
                if lines[0].startswith("visit"):
                    tab = shared.pop(base, None) or at_end.enter_context(browser.tab(base))
                    if (answer := take_steps(tab, lines)) == "ok":
                        shared[base] = tab
                else:
                    with browser.tab(base) as tab:
                        answer = take_steps(tab, lines)
            except Exception:  # The test waits for an answer, whatever went wrong.
                answer = traceback.format_exc()
            answers.write_text(answer)


def main() -> None:
    with chromium() as browser:
        if sys.argv[1] == "--serve":
            serve(browser, Path(sys.argv[2]), Path(sys.argv[3]))
            return
        with browser.tab(sys.argv[1]) as tab:
            if (answer := take_steps(tab, list(sys.stdin))) != "ok":
                sys.exit(answer)


if __name__ == "__main__":
    main()
