"""Cypher queries, drawn at random from walks through a real graph.

They keep to the syntax that Apache AGE 1.6 takes. Each has one right answer of at
most 1,000 rows: whatever is cut is first sorted by all of its columns.
"""

import json
import random
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from lib.sql import select

MOST_MATCHES = 50_000
IDENTIFIERS = ("message_id", "sha", "path", "id", "name", "key")


@dataclass(frozen=True)
class Step:
    kind: str
    forward: bool
    label: str


@dataclass(frozen=True)
class Query:
    family: str
    text: str
    columns: int
    ordered: bool = False


class Graph:
    """What the views graph_vertices and graph_edges hold."""

    def __init__(self) -> None:
        self.labels: dict[str, str] = {}
        self.properties: dict[str, dict[str, Any]] = {}
        self.by_label: dict[str, list[str]] = defaultdict(list)
        self.by_type: dict[str, list[tuple[str, str]]] = defaultdict(list)
        self.steps: dict[str, dict[Step, list[str]]] = defaultdict(lambda: defaultdict(list))
        for key, label, properties in select("SELECT key, label, jsonb_strip_nulls(properties) FROM graph_vertices ORDER BY 1"):
            self.labels[key] = label
            self.properties[key] = {"key": key, **json.loads(properties)}
            self.by_label[label].append(key)
        for start, kind, end in select("SELECT * FROM graph_edges ORDER BY 2, 1, 3"):
            self.by_type[kind].append((start, end))
            self.steps[start][Step(kind, True, self.labels[end])].append(end)
            self.steps[end][Step(kind, False, self.labels[start])].append(start)

    def is_small(self, starts: list[str], steps: list[Step]) -> bool:
        paths = Counter(starts)
        for step in steps:
            paths, before = Counter(), paths
            for key, count in before.items():
                for far in self.steps[key].get(step, ()):
                    paths[far] += count
            if paths.total() > MOST_MATCHES:
                return False
        return True


def literal(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


class Generator:
    """The variable v0 is the first vertex of the current walk, v1 the second, and so on."""

    def __init__(self, graph: Graph, seed: int) -> None:
        self.graph, self.rng = graph, random.Random(seed)
        self.keys: list[str] = []
        self.steps: list[Step] = []

    def walk(self, hops: int, anchored: bool = True) -> None:
        graph, rng = self.graph, self.rng
        while True:
            self.keys, self.steps = [rng.choice(rng.choice(graph.by_type[rng.choice(list(graph.by_type))]))], []
            for _ in range(hops):
                self.steps.append(rng.choice(list(graph.steps[self.keys[-1]])))
                self.keys.append(rng.choice(graph.steps[self.keys[-1]][self.steps[-1]]))
            starts = self.keys[:1] if anchored else graph.by_label[graph.labels[self.keys[0]]]
            if len(set(self.keys)) == len(self.keys) and graph.is_small(starts, self.steps):
                return

    def identity(self, i: int) -> tuple[str, str]:
        properties = self.graph.properties[self.keys[i]]
        name = "key" if self.rng.random() < 0.25 else next(name for name in IDENTIFIERS if name in properties)
        return name, literal(properties[name])

    def hops(self, first: int, last: int) -> str:
        """From the variable `first`, which is not written, to `last`."""
        text = ""
        for i, step in enumerate(self.steps[first:last], first + 1):
            label = "" if self.rng.random() < 0.1 else f":{step.label}"
            arrows = ("-", "-") if self.rng.random() < 0.1 else ("-", "->") if step.forward else ("<-", "-")
            text += f"{arrows[0]}[e{i}:{step.kind}]{arrows[1]}(v{i}{label})"
        return text

    def match(self, last: int, *conditions: str, anchored: bool = True, name: str = "", tail: str = "") -> str:
        start, (key, value) = f"v0:{self.graph.labels[self.keys[0]]}", self.identity(0)
        if anchored and self.rng.random() < 0.5:
            start += f" {{{key}: {value}}}"
        elif anchored:
            conditions = (f"v0.{key} = {value}", *conditions)
        return f"MATCH {name}({start}){self.hops(0, last)}{tail}" + (" WHERE " + " AND ".join(conditions) if conditions else "")

    def prop(self, i: int) -> tuple[str, Any]:
        name, value = self.rng.choice(list(self.graph.properties[self.keys[i]].items()))
        return f"v{i}.{name}", value

    def condition(self, i: int, nested: bool = False) -> str:
        x, value = self.prop(i)
        v = literal(value)
        forms = [f"{x} = {v}", f"{x} <> {v}", f"{x} IS NOT NULL", f"{x} IN [{v}, null]", f"v{i}.absent IS NULL"]
        if isinstance(value, str):
            forms += [f"{x} {op} {literal(part)}" for op, part in (
                ("STARTS WITH", value[:3]), ("ENDS WITH", value[-2:]), ("CONTAINS", value[2:5]), (">=", value[:7]), ("<", value[:10]))]
            forms += [f"size({x}) > {len(value) - 1}", f"toLower({x}) CONTAINS 'e'", f"{x} =~ '[0-9]'"]
        elif not isinstance(value, bool):
            forms += [f"{x} >= {v}", f"{x} < {value + 0.5}", f"{x} % 2 = {value % 2}", f"{x} = {float(value)}"]
        if not nested and self.rng.random() < 0.3:
            other = self.condition(i, nested=True)
            return self.rng.choice(["({} OR {})", "NOT ({} AND {})", "({} XOR {})"]).format(self.rng.choice(forms), other)
        return self.rng.choice(forms)

    def value(self, i: int) -> str:
        x, value = self.prop(i)
        forms = [f"label(v{i})", f"coalesce(v{i}.absent, {x})", f"CASE WHEN {self.condition(i)} THEN {x} END"]
        if isinstance(value, str):
            forms += [f"left({x}, 7)", f"substring({x}, 2, 5)", f"size({x})", f"replace({x}, 'e', '_')", f"reverse({x})"]
            forms += [f"split({x}, ':')[0]", f"{x} + '!'", f"size(split({x}, '/'))", f"trim(right({x}, 4))"]
        elif not isinstance(value, bool):
            forms += [f"{x} / 7", f"{x} / 8.0", f"-{x} % 5", f"toString({x})", f"toFloat({x})", f"abs(3 - {x})"]
        return x if self.rng.random() < 0.5 else self.rng.choice(forms)

    def aggregate(self, i: int) -> str:
        x, value = self.prop(i)
        forms = ["count(*)", f"count(v{i})", f"count(DISTINCT v{i})", f"count(DISTINCT {x})", f"size(collect({x}))"]
        if not isinstance(value, bool):
            forms += [f"min({x})", f"max({x})"]
        if type(value) is int:
            forms += [f"sum({x})", f"avg({x})"]
        return self.rng.choice(forms)

    def result(self, family: str, head: str, items: list[str], distinct: bool = False) -> Query:
        named = ", ".join(f"{item} AS c{i}" for i, item in enumerate(items))
        names = [f"c{i}" for i in range(len(items))]
        order = ", ".join(name + self.rng.choice(["", " DESC"]) for name in self.rng.sample(names, len(names)))
        cut = self.rng.choices(["LIMIT 10", "LIMIT 100", "SKIP 1 LIMIT 20"], [5, 5, 1])[0]
        text = f"{head} WITH {'DISTINCT ' * distinct}{named} RETURN {', '.join(names)} ORDER BY {order} {cut}"
        return Query(family, text, len(items), ordered=True)

    def conditions(self, i: int) -> list[str]:
        return [self.condition(i)] if self.rng.random() < 0.6 else []

    # The families.

    def from_one_vertex(self) -> Query:
        self.walk(n := self.rng.randint(1, 3))
        items = [self.value(n), self.rng.choice([self.value(n - 1), f"type(e{n})"])]
        return self.result("walk from one vertex", self.match(n, *self.conditions(n)), items, self.rng.random() < 0.3)

    def grouped_walk(self) -> Query:
        self.walk(n := self.rng.randint(2, 3))
        return self.result("walk, grouped", self.match(n, *self.conditions(n - 1)), [self.value(n), self.aggregate(n - 1)])

    def whole_label(self) -> Query:
        self.walk(n := self.rng.randint(0, 2), anchored=False)
        items = [self.value(0)] * (self.rng.random() < 0.7) + [self.aggregate(n), self.aggregate(n)]
        return self.result("whole label", self.match(n, *self.conditions(n), anchored=False), items)

    def optional(self) -> Query:
        self.walk(n := self.rng.randint(2, 3))
        head = f"{self.match(n - 1)} OPTIONAL MATCH (v{n - 1}){self.hops(n - 1, n)}"
        head += "".join(f" WHERE {test}" for test in self.conditions(n))
        return self.result("OPTIONAL MATCH", head, [self.value(n - 1), self.rng.choice([self.prop(n)[0], f"count(v{n})"])])

    def pipeline(self) -> Query:
        self.walk(2, anchored=False)
        head = f"{self.match(1, anchored=False)} WITH v1, count(v0) AS n WITH v1, n ORDER BY n DESC, v1.key LIMIT 5"
        return self.result("WITH", f"{head} MATCH (v1){self.hops(1, 2)}", ["n", "v1.key", self.aggregate(2)])

    def variable_length(self) -> Query:
        kind = self.rng.choice([kind for kind in ("REPLIES_TO", "SUPERSEDES", "FIXES") if kind in self.graph.by_type])
        self.keys = [self.rng.choice(self.rng.choice(self.graph.by_type[kind]))] * 2
        edge = f"[e:{kind}*{self.rng.choice(['', '2', '1..3', '0..2', '..4'])}]"
        tail = self.rng.choice([f"-{edge}->", f"<-{edge}-", f"-[e:{kind}*1..2]-"]) + f"(v1:{self.graph.labels[self.keys[0]]})"
        return self.result("variable length", self.match(0, tail=tail), ["size(e)", self.value(1)])

    def existence(self) -> Query:
        self.walk(2)
        step = self.steps[1]
        edge = f"-[:{step.kind}]->" if step.forward else f"<-[:{step.kind}]-"
        test = f"{self.rng.choice(['', 'NOT '])}exists((v1){edge}(:{step.label}))"
        return self.result("pattern as a condition", self.match(1, test), [self.value(1)])

    def lists(self) -> Query:
        self.walk(1)
        head = f"{self.match(1)} WITH v1 ORDER BY v1.key WITH collect(v1.key) AS found"
        items = self.rng.choice([["size(found)", "head(found)"], ["last(found)", "found[1]"], ["found[-1]", "size(tail(found))"]])
        return self.result("lists", f"{head} UNWIND found[0..3] AS item", ["item", *items])

    def elements(self) -> Query:
        self.walk(n := self.rng.randint(1, 2))
        items = self.rng.sample(["p", f"v{n}", f"e{n}", "nodes(p)", "length(p)", f"properties(v{n})", f"labels(v{n})", f"{{at: v{n}}}"], 2)
        order = ", ".join(f"v{i}.key" for i in range(n + 1))
        return Query("vertices and paths", f"{self.match(n, name='p = ')} RETURN {', '.join(items)} ORDER BY {order} LIMIT 10", 2, True)

    def union(self) -> Query:
        parts = []
        for _ in range(2):
            self.walk(1)
            parts.append(f"{self.match(1)} RETURN label(v1) AS label, {self.aggregate(1)} AS n")
        return Query("UNION", self.rng.choice([" UNION ", " UNION ALL "]).join(parts), 2)

    def queries(self, count: int) -> list[Query]:
        families = [self.from_one_vertex] * 3 + [self.grouped_walk, self.whole_label] * 2
        families += [self.optional, self.pipeline, self.variable_length, self.existence, self.lists, self.elements, self.union]
        return [families[i % len(families)]() for i in range(count)]
