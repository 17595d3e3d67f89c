"""Four kinds of mail archive on a loopback port, serving the folder given.

    mail/LIST/YYYY-MM   a month's mbox, as each kind then serves it
    attachments/...     the files that pipermail has scrubbed
    git/INBOX/git/N.git a public-inbox epoch; git/INBOX alone is a v1 inbox
    faults              lines of "TEXT FAULT TIMES": so many requests whose
                        path holds TEXT go wrong in that way
    log                 gets a line for each request: time, status and path
    clients             gets the User-Agent and the login of each request
    port                appears once the server listens

A path that holds "private" needs the login ann:hush. All that is under /moved
has moved to the top. As a proxy, the server logs each CONNECT and refuses it.
"""

import base64
import calendar
import gzip
import hashlib
import json
import os
import re
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, quote, unquote, urlsplit

LOGIN = "Basic " + base64.b64encode(b"archives:antispam").decode()
PRIVATE_LOGIN = "Basic " + base64.b64encode(b"ann:hush").decode()
MIGRATED_AT = b"Tue Mar  7 09:00:00 2023"
LOGIN_PAGE = b"<html><body><form>Please log in</form></body></html>"
lock = threading.Lock()


def months(name):
    return {p.name: p.read_bytes() for p in sorted(Path("mail", name).iterdir())}


def between(name, start, end):
    """The mail of the months that begin on or after start, and before end."""
    return b"".join(
        mbox
        for month, mbox in months(name).items()
        if start.replace("-", "") <= month.replace("-", "") + "01" < end.replace("-", "")
    )


def messages(pattern):
    mail = b"".join(p.read_bytes() for p in sorted(Path("mail").glob(pattern)))
    return re.split(rb"(?m)^(?=From \S+@)", mail)[1:]


def by_id(pattern):
    return {re.search(rb"Message-ID: <(.*)>", m)[1].decode(): m for m in messages(pattern)}


def thread(is_root):
    """The messages, of any list, that name an ID for which is_root holds."""
    return b"".join(
        message
        for message in messages("*/*")
        if any(is_root(id.decode()) for id in re.findall(rb"<(.*?)>", message))
    )


def take_fault(path):
    with lock:
        faults = [line.split() for line in Path("faults").read_text().splitlines()]
        for fault in faults:
            if fault[0] in path and int(fault[2]) > 0:
                fault[2] = str(int(fault[2]) - 1)
                Path("faults").write_text("".join(" ".join(f) + "\n" for f in faults))
                return fault[1]
    return None


class Archives(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def log_request(self, code, *_):
        with lock, open("log", "a") as log:
            print(f"{time.time():.3f} {code} {self.path}", file=log)
        with lock, open("clients", "a") as log:
            print(self.headers["User-Agent"], self.headers["Authorization"], file=log)

    def reply(self, status, body=b"", kind="text/html", **headers):
        """Streams the body in chunks, as the archives do."""
        if self.fault in ("half", "cut", "stall"):
            body = body[: len(body) // 2]
        self.send_response(status)
        self.send_header("Content-Type", kind)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        if status == 304:
            return self.end_headers()
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        if body:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(body), body))
        if self.fault == "stall":
            threading.Event().wait()
        if self.fault == "cut":
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")

    def static(self, body):
        tag = '"%s"' % hashlib.sha1(body).hexdigest()
        unchanged = self.headers["If-None-Match"] == tag
        self.reply(304 if unchanged else 200, body, "text/plain", ETag=tag)

    def links(self, targets):
        cells = "".join(f'<tr><td><A HREF="{t}">mail</a><td>' for t in targets)
        self.reply(200, f"<table>{cells}<a name=end>".encode())

    def pg_list(self, name):
        self.links(
            f"/list/{name}/mbox/{name}.{month.replace('-', '')}"
            for month in reversed(months(name))
        )

    def pg_latest(self, name, year, month):
        ids = [
            id
            for earlier in months(name)
            if earlier < f"{year}-{month}"
            for id in by_id(f"{name}/{earlier}")
        ]
        self.links(["/list/", *(f"/message-id/{quote(id)}" for id in ids[-200:])])

    def pg_mbox(self, mbox, kind="application/mbox"):
        """Nothing is escaped, and there is no validator."""
        if self.headers["Authorization"] != LOGIN:
            self.reply(302, Location="/login")
        else:
            self.reply(200 if mbox else 404, mbox, kind)

    def pg_raw(self, id):
        self.pg_mbox(by_id("*/*")[id].split(b"\n", 1)[1][:-1], "text/plain")

    def pg_month(self, name, year, month):
        self.pg_mbox(months(name)[f"{year}-{month}"])

    def pg_thread(self, id):
        if "first" in self.query:
            self.pg_mbox(thread(id.__eq__))
        else:
            self.reply(301, Location=self.path + "?first=1")

    def login(self):
        self.reply(200, LOGIN_PAGE)

    def piper_list(self, name):
        self.links(
            f"{month[:4]}-{calendar.month_name[int(month[5:])]}.txt.gz"
            for month in months(name)
        )

    def piper_month(self, name, year, month, zipped):
        mbox = months(name)[f"{year}-{list(calendar.month_name).index(month):02}"]
        mbox = re.sub(rb"(?m)^(From:? [^<\n]*)@", rb"\1 at ", mbox)
        self.static(gzip.compress(mbox, mtime=0) if zipped else mbox)

    def piper_attachment(self, path):
        self.static(Path(path).read_bytes())

    def hyperkitty(self, name):
        """A separator has the time of archiving, which for old mail is a migration's."""
        if not Path("mail", name).exists():
            return self.reply(404, b"<html>Page not found</html>")
        if self.fault == "disabled":
            return self.reply(400, b"Archive download disabled.")
        if "thread" in self.query:
            wanted = base64.b32decode(self.query["thread"])
            mbox = thread(lambda id: hashlib.sha1(id.encode()).digest() == wanted)
        else:
            mbox = between(name, self.query["start"], self.query["end"])
        mbox = re.sub(rb"(?m)^(From \S+ ).* (201\d|202[012])$", rb"\1" + MIGRATED_AT, mbox)
        self.reply(200, gzip.compress(mbox), "application/gzip")

    def manifest(self):
        repos = {
            str(head.parent)[len("git") :]: {
                "fingerprint": subprocess.getoutput(f"git -C {head.parent} show-ref")
            }
            for head in Path("git").glob("**/HEAD")
        }
        self.reply(200, gzip.compress(json.dumps(repos).encode()), "application/gzip")

    def inbox_mbox(self, mbox, otherwise=b""):
        if mbox:
            self.reply(200, gzip.compress(mbox), "application/gzip")
        else:
            self.reply(404, otherwise, "text/plain")

    def inbox_search(self, name):
        if self.command != "POST" or self.query["x"] != "m":
            return self.login()
        days = self.query["q"][len("d:") :].split("..")
        self.inbox_mbox(between(name, *days), b"No results found\n")

    def inbox_thread(self, name, id):
        self.inbox_mbox(months(name) and thread(id.__eq__))

    def moved(self):
        self.reply(301, Location=self.path.removeprefix("/moved"))

    def git(self, path):
        environment = os.environ | {
            "GIT_PROJECT_ROOT": str(Path("git").resolve()),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": re.sub("/+", "/", path),
            "QUERY_STRING": urlsplit(self.path).query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
        }
        output = subprocess.run(
            ["git", "http-backend"], input=self.body, env=environment, capture_output=True
        ).stdout
        head, body = output.split(b"\r\n\r\n", 1)
        kind = re.search(r"Content-Type: (\S+)", head.decode())
        if kind:
            self.reply(200, body, kind[1])
        else:
            self.reply(404)

    routes = [
        (r"/moved/.*", moved),
        (r"/list/([^/]+)/", pg_list),
        (r"/list/([^/]+)/before/(\d{4})(\d\d)010000", pg_latest),
        (r"/message-id/raw/(.+)", pg_raw),
        (r"/list/([^/]+)/mbox/\1\.(\d{4})(\d\d)", pg_month),
        (r"/message-id/mbox/(.+)", pg_thread),
        (r"/login", login),
        (r"/pipermail/([^/]+)/", piper_list),
        (r"/pipermail/([^/]+)/(\d+)-(\w+)\.txt(\.gz)?", piper_month),
        (r"/pipermail/[^/]+/(attachments/.+)", piper_attachment),
        (r"/archives/list/([^/@]+)@[^/]+/export/.*\.mbox\.gz", hyperkitty),
        (r"/manifest\.js\.gz", manifest),
        (r"(.*/(?:info/refs|git-upload-pack))", git),
        (r"/([^/]+)/", inbox_search),
        (r"/([^/]+)/(.+)/t\.mbox\.gz", inbox_thread),
    ]

    def do_GET(self):
        url = urlsplit(self.path)
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.query = {key: values[0] for key, values in parse_qs(url.query).items()}
        self.fault = take_fault(self.path) or ""
        if self.fault.startswith("http:"):
            return self.reply(302, Location=self.fault + self.path)
        if "private" in self.path and self.headers["Authorization"] != PRIVATE_LOGIN:
            return self.reply(401, WWW_Authenticate='Basic realm="archive"')
        if self.fault == "login":
            return self.login()
        if self.fault.startswith("wait"):
            return self.reply(429, Retry_After=self.fault[len("wait") :])
        if self.fault.isdigit():
            return self.reply(int(self.fault), b"Sorry")
        for pattern, handler in self.routes:
            match = re.fullmatch(pattern, unquote(url.path))
            if match:
                try:
                    return handler(self, *match.groups())
                except (KeyError, FileNotFoundError):
                    break
        self.reply(404, b"Not Found", "text/plain")

    do_POST = do_GET

    def do_CONNECT(self):
        self.fault = ""
        self.reply(403)


os.chdir(sys.argv[1])
server = ThreadingHTTPServer(("127.0.0.1", 0), Archives)
server.handle_error = lambda *_: None  # a client that gave up
Path("port.new").write_text(str(server.server_port))
os.rename("port.new", "port")
server.serve_forever()
