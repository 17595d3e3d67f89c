"""A seeded repository with the shapes and the content that trip tools up.

It has several roots, plain, criss-cross and octopus merges, merges with changes
of their own, renames, links, a submodule, binary files and odd names and bytes.
"""

import random
from dataclasses import dataclass, replace
from pathlib import Path

from lib.git import Repository

BRANCHES = ["main", "release-1.0", "topic/a", "topic/b"]
ROUNDS = 5
START_TIME = 1_600_000_000

WORDS = "alloc buffer cache flush index Latch lock_wait MAX_PAGES page readBlock slot état ключ".split()
FOLDERS = [b"", b"src/", b"src/store/", b"src.d/", b"doc/"]
ODD_FILES = {
    b"odd/crlf.txt": b"first page\r\nsecond page\r\n\r\n",
    b"odd/no newline.txt": b"cache line\nflush without end",
    b"odd/latin1.txt": b"caf\xe9 buffer\nplain buffer\n",
    b"odd/bom.txt": b"\xef\xbb\xbfindex first\n",
    "odd/naïve [1].txt".encode(): "naïve ÉTAT slot\n".encode(),
    b"odd/bad-\xff.txt": b"alloc under a bad name\n",
    b"odd/long.txt": b"page " * 5000 + b"\nslot\n",
    b"odd/binary.bin": b"page\0slot\n",
    b"odd/empty": b"",
}


@dataclass(frozen=True)
class Entry:
    path: bytes
    lines: tuple[bytes, ...]
    mode: bytes = b"100644"


# A file keeps its number through renames, which is how merges pair files.
Tree = dict[int, Entry]


class Generator:
    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.stream = bytearray()
        self.trees: dict[int, Tree] = {}
        self.heads: dict[str, int] = {}
        self.reindents: list[int] = []
        self.serial = 0

    def _next_serial(self) -> int:
        self.serial += 1
        return self.serial

    def _line(self) -> bytes:
        if self.rng.random() < 0.2:
            return self.rng.choice([b"\n", b"}\n", b"    return 0;\n"])
        a, b, c = self.rng.choices(WORDS, k=3)
        indent = "    " * self.rng.randrange(3)
        return f"{indent}{a}_{self._next_serial()} = {b}({c}, {self.rng.randrange(100)});\n".encode()

    def _path(self) -> bytes:
        return self.rng.choice(FOLDERS) + b"file%d.%c" % (self._next_serial(), self.rng.choice(b"cch"))

    def _add_file(self, tree: Tree) -> None:
        lines = tuple(self._line() for _ in range(self.rng.randint(15, 60)))
        tree[self._next_serial()] = Entry(self._path(), lines)

    def _edit(self, entry: Entry) -> Entry:
        lines = list(entry.lines)
        if entry.path.endswith(b".bin"):
            # It stays binary, and gains no words: git log -S would count those.
            return replace(entry, lines=(*lines, b"\0%d\n" % self._next_serial()))
        for _ in range(self.rng.randint(1, 3)):
            at = self.rng.randint(0, len(lines))
            lines[at : at + self.rng.randrange(4)] = [self._line() for _ in range(self.rng.randrange(5))]
        return replace(entry, lines=tuple(lines))

    def _change(self, tree: Tree) -> None:
        number = self.rng.choice([n for n, entry in tree.items() if entry.mode.startswith(b"100")])
        entry, roll = tree[number], self.rng.random()
        if roll < 0.07:
            self._add_file(tree)
        elif roll < 0.1 and len(tree) > 3:
            del tree[number]
        elif roll < 0.13:
            tree[number] = replace(entry, mode=b"100755")
        elif roll < 0.22 and not entry.path.startswith(b"odd/"):
            tree[number] = replace(self.rng.choice([entry, self._edit(entry)]), path=self._path())
        else:
            tree[number] = self._edit(entry)

    def _data(self, data: bytes) -> None:
        self.stream += b"data %d\n%s\n" % (len(data), data)

    def commit(self, branch: str, parents: list[int], tree: Tree) -> None:
        mark = len(self.trees) + 1
        self.stream += f"reset refs/heads/{branch}\ncommit refs/heads/{branch}\nmark :{mark}\n".encode()
        self.stream += b"committer Generated <generated@example.org> %d +0000\n" % (START_TIME + mark * 3600)
        self._data(b"Change %d" % mark)
        for position, parent in enumerate(parents):
            self.stream += b"%s :%d\n" % (b"merge" if position else b"from", parent)
        self.stream += b"deleteall\nM 160000 %s vendor/module\n" % (b"1" * 40)
        for entry in tree.values():
            self.stream += b"M %s inline %s\n" % (entry.mode, entry.path)
            self._data(b"".join(entry.lines))
        self.trees[mark] = tree
        self.heads[branch] = mark

    def start_root(self, branch: str, tree: Tree) -> None:
        for _ in range(5):
            self._add_file(tree)
        self.commit(branch, [], tree)

    def advance(self, branch: str) -> None:
        tree = dict(self.trees[self.heads[branch]])
        for _ in range(self.rng.randint(1, 4)):
            self._change(tree)
        self.commit(branch, [self.heads[branch]], tree)

    def reindent(self) -> None:
        tree = {
            number: replace(entry, lines=tuple(line.replace(b"    ", b"\t") for line in entry.lines))
            for number, entry in self.trees[self.heads["main"]].items()
        }
        self.commit("main", [self.heads["main"]], tree)
        self.reindents.append(self.heads["main"])

    def merge(self, branch: str, parents: list[int]) -> None:
        """Each file is one parent's, or the top of one and the bottom of another."""
        tree: Tree = {}
        for number in sorted({number for parent in parents for number in self.trees[parent]}):
            sides = [self.trees[parent][number] for parent in parents if number in self.trees[parent]]
            top, bottom = self.rng.choice(sides), self.rng.choice(sides)
            cut = len(top.lines) // 2
            tree[number] = replace(top, lines=top.lines[:cut] + bottom.lines[cut:])
        if self.rng.random() < 0.3:
            self._change(tree)
        self.commit(branch, parents, tree)

    def tag(self, name: str, branch: str) -> None:
        self.stream += f"reset refs/tags/{name}\nfrom :{self.heads[branch]}\n".encode()

    def play_round(self, number: int) -> None:
        for branch in self.rng.choices(BRANCHES, k=14):
            self.advance(branch)
        for branch in BRANCHES:
            self.advance(branch)
        a, b = self.heads["topic/a"], self.heads["topic/b"]
        self.merge("topic/a", [a, b])
        self.merge("topic/b", [b, a])
        self.advance("topic/a")
        self.tag(f"v1.{number}.0-rc1", "main")
        merged = BRANCHES[2:] if number % 2 else ["topic/a"]
        self.merge("main", [self.heads[branch] for branch in ["main", *merged]])
        self.reindent()
        self.tag(f"v1.{number}.0", "main")
        self.tag(f"v1.0.{number}", "release-1.0")

    def play(self) -> None:
        odd = {self._next_serial(): Entry(path, tuple(data.splitlines(True))) for path, data in ODD_FILES.items()}
        self.start_root("main", {**odd, 0: Entry(b"odd/link", (b"crlf.txt",), b"120000")})
        self.heads["release-1.0"] = self.heads["topic/a"] = self.heads["main"]
        self.start_root("topic/b", {})
        for number in range(1, ROUNDS + 1):
            self.play_round(number)


def generate(folder: Path, seed: int) -> None:
    folder.mkdir(parents=True)
    git, generator = Repository(folder), Generator(seed)
    git.run("init", "--quiet", "--bare", "--initial-branch=main")
    generator.play()

    # The ignore file names commits, so they must exist before it is written.
    asks = b"".join(b"get-mark :%d\n" % mark for mark in generator.reindents)
    shas = git.run("fast-import", "--quiet", stdin=bytes(generator.stream) + asks)
    head = generator.heads["main"]
    ignore_file = Entry(b".git-blame-ignore-revs", (shas.encode(),))
    generator.commit("main", [head], {**generator.trees[head], -1: ignore_file})
    git.run("fast-import", "--quiet", stdin=bytes(generator.stream))
