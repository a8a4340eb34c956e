"""The part of Gmail's web search that X-GM-RAW gets here.

A message's category is its `X-Category` header, or else `primary`.
"""

import re
from collections.abc import Callable
from datetime import timedelta, timezone

from protonkit.kit import query
from protonkit.kit.errors import InvalidInput
from protonkit.kit.values import parse_size, parse_time
from protonkit_mail.demo.imap.account import SEEN, Message, Test
from protonkit_mail.demo.imap.parts import Part

_PACIFIC = timezone(timedelta(hours=-8))
_HEADERS = {name: name for name in ("from", "to", "cc", "bcc", "subject")}
_HEADERS |= {"list": "List-Id", "rfc822msgid": "Message-Id", "deliveredto": "Delivered-To"}
_OTHERS = ("category", "filename", "has", "is", "in", "label")
_BOUNDS = ("after", "before", "larger", "smaller")


def matcher(text: str, labels_of: Callable[[Message], set[str]]) -> Test:
    try:
        tree = query.parse(text, [*_HEADERS, *_OTHERS, *_BOUNDS])
    except InvalidInput as error:
        raise ValueError(text) from error

    def holds(node: query.Node, message: Message) -> bool:
        match node:
            case query.Term():
                return _has(node, message, labels_of(message))
            case query.Not(part):
                return not holds(part, message)
            case query.And(parts):
                return all(holds(part, message) for part in parts)
            case query.Or(parts):
                return any(holds(part, message) for part in parts)

    return lambda message: holds(tree, message)


def _has(term: query.Term, message: Message, labels: set[str]) -> bool:
    whole, value = Part(message.raw), term.text.lower()
    match term.operator:
        case "category":
            return value == (whole.get("X-Category").lower() or "primary")
        case "is" | "in" | "label":
            states = {"anywhere", "read" if SEEN in message.flags else "unread"}
            return value in states | {label.lower().lstrip("\\") for label in labels}
        case "after" | "before":
            return (message.date >= parse_time(value, _PACIFIC)) == (term.operator == "after")
        case "larger" | "smaller":
            return (len(message.raw) > parse_size(value)) == (term.operator == "larger")
        case "has":
            return value == "attachment" and not all(leaf.is_text for leaf in whole.leaves())
        case "filename":
            texts = [leaf.parsed.get_filename("") for leaf in whole.leaves()]
        case "":
            texts = [str(whole.parsed.get(name, "")) for name in ("from", "to", "cc", "subject")]
            texts += (
                leaf.content().decode(errors="replace") for leaf in whole.leaves() if leaf.is_text
            )
        case operator:
            texts = [str(whole.parsed.get(_HEADERS[operator], ""))]
    return any(_words(value) in _words(text) for text in texts)


def _words(text: str) -> str:
    """Gmail matches whole words."""
    return " ".join(["", *re.findall(r"\w+", text.lower()), ""])
