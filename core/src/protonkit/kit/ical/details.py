"""What one VEVENT says, apart from its times: the title, the people and how to join."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from protonkit.kit.ical.lines import Line, Properties
from protonkit.kit.text import one_line

MAX_LINE_CHARS = 1000

_JOIN_PROPERTIES = (
    "X-PM-CONFERENCE-URL",
    "X-GOOGLE-CONFERENCE",
    "X-MICROSOFT-SKYPETEAMSMEETINGURL",
    "CONFERENCE",
)
_JOIN_LINK = re.compile(
    r"""https://(?:[a-z0-9-]{1,63}\.){0,3}
    (?: meet\.proton\.me/ | meet\.google\.com/ | zoom(?:gov)?\.(?:us|com)/(?:j|my|w|s)/
      | teams\.(?:microsoft|live)\.com/(?:l/meetup-join|meet)/ | meet\.jit\.si/ | whereby\.com/
      | webex\.com/(?:meet/|join/|[\w-]{1,63}/j\.php) | facetime\.apple\.com/join
      | meet\.goto\.com/ | gotomeeting\.com/join/ )
    [^\s<>"']{1,900}""",
    re.VERBOSE | re.IGNORECASE,
)
_TAG = re.compile(
    r"<(?:br|hr|p|/(?:a|b|i|u|p|div|span|li|td|h\d|strong|em|body|html)) ?/?>"
    r"|<(?:a|br|div|img|p|span) [a-z-]+=",
    re.IGNORECASE,
)
_LAYOUT_TAG = re.compile(r"<(?:br|p|div|li|tr)\b", re.IGNORECASE)
# Proton and Google fence their joining instructions with these.
_FENCE = re.compile(r"(?:~-~-~-~-~-~-~%|-::~:~::~)\S*\n?")
_RESPONSES = {"ACCEPTED", "DECLINED", "TENTATIVE", "DELEGATED", "NEEDS-ACTION"}


def details(properties: Properties) -> dict[str, Any]:
    """What an invitation and a calendar both show. A property not named here stays behind."""
    return filled(
        title=title(properties),
        location=one_line(properties.text("LOCATION"), MAX_LINE_CHARS),
        join=_join_link(properties),
        cancelled=cancelled(properties),
        organizer=next(map(_person, properties.all("ORGANIZER")), None),
        attendees=[_person(line) for line in properties.all("ATTENDEE")],
        description=_plain(properties.text("DESCRIPTION") or properties.text("X-ALT-DESC")),
        comment=one_line(properties.text("COMMENT"), MAX_LINE_CHARS),
    )


def filled(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def cancelled(properties: Properties) -> bool:
    return properties.text("STATUS").upper() in ("CANCELLED", "CANCELED")


def title(properties: Properties) -> str:
    return one_line(properties.text("SUMMARY"), MAX_LINE_CHARS) or "(no title)"


def _person(line: Line) -> Mapping[str, Any]:
    parameters = line.parameters
    mailto = line.value[:7].lower() == "mailto:"
    # Apple puts an opaque path in the value, and the address in a parameter.
    address = unquote(line.value[7:]) if mailto else parameters.get("EMAIL", line.value)
    name, response = parameters.get("CN", ""), parameters.get("PARTSTAT", "").upper()
    return filled(
        name=one_line(name, 100) if name.lower() != address.lower() else "",
        address=one_line(address, 254) if "@" in address else "",
        response=response.lower() if response in _RESPONSES else "",
        optional=parameters.get("ROLE", "").upper() == "OPT-PARTICIPANT",
    )


def _join_link(properties: Properties) -> str:
    for name in _JOIN_PROPERTIES:
        if (link := properties.text(name)).startswith("https://"):
            return one_line(link, MAX_LINE_CHARS)
    for name in ("LOCATION", "URL", "DESCRIPTION"):
        if found := _JOIN_LINK.search(properties.text(name)):
            return found[0].replace("&amp;", "&").rstrip(".,;)")
    return ""


def _plain(description: str) -> str:
    if _TAG.search(description):
        from protonkit.kit.html import to_text

        if not _LAYOUT_TAG.search(description):  # Google mixes a few tags with plain lines.
            description = description.replace("\n", "<br>")
        description = to_text(description).text
    return _FENCE.sub("", description).strip()
