"""The properties of one block, read line by line so that a bad line costs only itself."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from icalendar import parser

_LINE = re.compile(
    r'(?P<name>[A-Za-z0-9-]+)[ \t]*(?P<parameters>;(?:[^:"]++|"[^"]*+")*+|):(?P<value>.*)'
)


class Line(NamedTuple):
    value: str
    parameters: Mapping[str, str]

    @property
    def text(self) -> str:
        return parser.unescape_backslash(self.value) if "\\" in self.value else self.value


class Properties(dict[str, list[Line]]):
    """By name. Those of a nested block carry its name, as in `VALARM.TRIGGER`."""

    def __init__(self, block: str) -> None:
        within: list[str] = []
        for found in filter(None, map(_LINE.match, block.split("\n"))):
            name, value = found["name"].upper(), found["value"].strip()
            if name == "BEGIN":
                within.append(value.upper())
            elif name == "END":
                del within[-1:]
            elif value:
                key = f"{within[-1]}.{name}" if within else name
                self.setdefault(key, []).append(Line(value, _parameters(found["parameters"])))

    def all(self, name: str) -> list[Line]:
        return self.get(name, [])

    def text(self, name: str) -> str:
        return self[name][0].text if name in self else ""


@lru_cache(maxsize=4096)
def _parameters(text: str) -> Mapping[str, str]:
    try:
        parsed = parser.Contentline(f"X{text}:").parts()[1]
    except ValueError:  # One malformed parameter must not take the time zone with it.
        parts = text.removeprefix(";").split(";")
        if len(parts) == 1:
            return {}
        return {name: value for part in parts for name, value in _parameters(f";{part}").items()}
    return {
        name: ",".join(value) if isinstance(value, list) else str(value)
        for name, value in parsed.items()
    }
