"""A program's commands, from its --help."""

import re
import subprocess

from lib.man import roff


def help_paragraphs(*command: str) -> list[str]:
    return subprocess.check_output([*command, "--help"], text=True).strip().split("\n\n")


def help_rows(part: str) -> list[tuple[str, str]]:
    """A row's term ends at two spaces, and its text may go on over more lines."""
    return re.findall(r"^  (\S+(?: \S+)*)(.*(?:\n   .*)*)", part, flags=re.M)


def _describe(program: str, command: str) -> list[str]:
    usage, *parts = help_paragraphs(program, *command.split())
    lines = roff.subsection(command) + roff.prose(f"`{usage.removeprefix('usage: ')}`")
    for part in parts:
        heading, _, body = part.partition("\n")
        if heading == "Arguments:":
            for term, text in help_rows(body):
                lines += roff.item(roff.bold(term), text)
        elif heading == "Example:":
            lines += roff.example(body.splitlines())
        elif heading != "Options of every command:":
            lines += roff.paragraph(part)
    return lines


def command_names(program: str) -> list[str]:
    (listing,) = (part for part in help_paragraphs(program) if part.startswith("Commands:"))
    return [command for command, _ in help_rows(listing)]


def describe_all(program: str) -> list[str]:
    return [line for command in command_names(program) for line in _describe(program, command)]
