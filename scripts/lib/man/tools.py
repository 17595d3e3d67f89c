"""A program's tools, as it lists them to an MCP client."""

import json

from lib.man import roff
from lib.mcp import Json, Server

# A larger maximum is only the range of the type.
LARGEST_LIMIT = 2**31 - 2


def _type(schema: Json) -> str:
    """A JSON Schema in short, as annals-tools(7) explains it."""
    if "enum" in schema:
        return " | ".join(str(choice) for choice in schema["enum"])
    if "anyOf" in schema:
        return " | ".join(_type(choice) for choice in schema["anyOf"])
    if "items" in schema:
        return f"[{_type(schema['items'])}]"
    if "properties" in schema:
        required = schema.get("required", [])
        fields = (
            f"{name}{'' if name in required else '?'}: {_type(field)}"
            for name, field in schema["properties"].items()
        )
        return "{" + ", ".join(fields) + "}"
    if "additionalProperties" in schema:
        return "{*: " + _type(schema["additionalProperties"]) + "}"
    names = schema.get("type", "any")
    return names if isinstance(names, str) else " | ".join(names)


def _argument(name: str, schema: Json, required: bool) -> list[str]:
    text = schema["description"]
    if schema.get("maximum", LARGEST_LIMIT) < LARGEST_LIMIT:
        text += f" At most {schema['maximum']}."
    choices = schema.get("anyOf", [schema])
    limits = [
        f"{choice[key]} {unit}"
        for key, unit in (("maxItems", "items"), ("maxLength", "bytes"))
        for choice in choices
        if key in choice
    ]
    if limits:
        text += f" At most {' and '.join(limits)}."
    if "default" in schema:
        text += f" Default: {json.dumps(schema['default'])}."
    term = roff.bold(name) + (" (required)" if required else "")
    return roff.item(term, f"`{_type(schema)}`. {text}")


def _describe(tool: Json) -> list[str]:
    arguments = tool["inputSchema"]
    lines = roff.subsection(tool["name"]) + roff.prose(tool["description"])
    for name, schema in arguments.get("properties", {}).items():
        lines += _argument(name, schema, name in arguments.get("required", []))
    result = _type(tool["outputSchema"]) if "outputSchema" in tool else "text"
    return lines + roff.paragraph(f"Returns {result}.")


def describe_all(program: str) -> list[str]:
    with Server(program) as server:
        tools = server.request("tools/list", {})["tools"]
    return roff.section(f"Tools of {program}") + [
        line for tool in tools for line in _describe(tool)
    ]
