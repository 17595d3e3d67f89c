"""Patterns made from a line, so that most of them match something."""

import random
import re
from enum import Enum


class Syntax(Enum):
    BASIC = "-G"
    EXTENDED = "-E"
    PERL = "-P"
    RIPGREP = ""


def random_word(rng: random.Random, line: str) -> str:
    return str(rng.choice(re.findall(r"\w{3,}", line)))


def random_text(rng: random.Random, line: str) -> str:
    if rng.random() < 0.5:
        return random_word(rng, line)
    start = rng.randrange(len(line))
    return line[start : start + rng.choice([1, 2, 3, 5, 8, 13, 40])]


def escape(text: str, syntax: Syntax) -> str:
    special = r"[.*[\\^$]" if syntax is Syntax.BASIC else r"[.*[\\^$+?(){|]"
    return re.sub(special, r"\\\g<0>", text)


def _spell(form: str, syntax: Syntax) -> str:
    """An extended expression that holds no literal operator, in another syntax."""
    return re.sub(r"[+?(){}|]", r"\\\g<0>", form) if syntax is Syntax.BASIC else form


def _vague_forms(token: str, syntax: Syntax) -> list[str]:
    has_digit_class = syntax in (Syntax.PERL, Syntax.RIPGREP)
    if token.isspace():
        return [r"\s+", r"\s*", "[[:space:]]+", ".?"]
    if token.isdigit():
        return ["[0-9]+", r"\d{1,4}" if has_digit_class else "[[:digit:]]{1,4}"]
    if re.match(r"\w", token):
        return [r"\w+", "[A-Za-z_]+", r"\w{2,8}", "[^ ]*", ".*", "[[:alnum:]]+", "([a-z]|_)+"]
    if syntax is Syntax.PERL:
        # GNU grep's \W and \S match nothing beyond ASCII with PCRE2 10.42.
        return [".", "[^A-Za-z0-9_]", "[^ ]+"]
    return [".", r"\W", r"\S+", "[^a-z]?"]


def _vary_word(rng: random.Random, word: str, syntax: Syntax) -> str:
    half = len(word) // 2 + 1
    forms = [word, word, rf"\b{word}\b", f"({word}|{word[::-1]}|int)", rf"{word[:half]}\w*", f"{word}?s?"]
    if syntax in (Syntax.BASIC, Syntax.EXTENDED):
        forms.append(rf"\<{word}\>")
    else:
        forms += [f"(?i:{word.upper()})", rf"\B{word[half - 1:]}"]
    if syntax is Syntax.PERL:
        forms += [f"(?={word})", rf"{word}\K", f"(?<![a-z]){word}"]
    return _spell(rng.choice(forms), syntax)


def random_regex(rng: random.Random, line: str, syntax: Syntax) -> str:
    tokens = re.findall(r"\w+|\s+|.", line)
    first = rng.randrange(len(tokens))
    end = min(first + rng.randint(1, 6), len(tokens))
    pattern = "^" if first == 0 and rng.random() < 0.5 else ""
    for token in tokens[first:end]:
        if rng.random() < 0.35:
            pattern += _spell(rng.choice(_vague_forms(token, syntax)), syntax)
        elif re.match(r"\w", token):
            pattern += _vary_word(rng, token, syntax)
        else:
            pattern += escape(token, syntax)
    if end == len(tokens) and rng.random() < 0.5:
        pattern += "$"
    if rng.random() < 0.15:
        pattern += _spell("|", syntax) + random_word(rng, line)
    return pattern
