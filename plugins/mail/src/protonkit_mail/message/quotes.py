"""Folds the quoted tail of a reply, where the thread already holds what it says."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from heapq import merge
from itertools import islice

from protonkit_mail.message.quote_heads import Span, is_forward, quote_heads

FOLDED = "[quoted text folded]"

OPENING_CHARS = 400

_MOST_HEADS = 30
_TOO_SHORT_TO_PLACE = 20
_BLANK_THEN_FOOTER = re.compile(r"\s*\n(?:-- ?|[_-]{10,})\n")
# What mail programs add or change when they quote: links, pictures, emphasis and wrapping.
_LINK = re.compile(rb"<(?:https?:|mailto:|tel:)[^\s<>]*+>")
_PICTURE = re.compile(rb"\[(?:image|cid):[^\[\]]{0,200}\]")
_LAYOUT = b" \t\r\n>*_|-"


def fold_quotes(body: str, earlier: Sequence[str]) -> str:
    """The body, less the quoted tail that repeats the earlier bodies word for word."""
    if not earlier:
        return body
    text, footer = _split_footer(body.rstrip())
    start = _start_of_repeat(text, earlier)
    if start is None or is_forward(text, start):
        return body
    return "\n\n".join(filter(None, (text[:start].rstrip(), FOLDED, footer)))


def own_words(body: str) -> str:
    """What a reply says itself, if a quote starts in its opening. Otherwise the body."""
    opening = body[:OPENING_CHARS]
    head = next(quote_heads(opening), None)
    if head is None or is_forward(opening, head[0]):
        return body
    lines = body[head[1] : 10 * OPENING_CHARS].lstrip().split("\n")
    # Only where quoted lines are marked can an answer between or below them be told apart.
    answers = [line for line in lines if line[:1] != ">"] if lines[0][:1] == ">" else []
    return "\n".join([body[: head[0]], *answers]).strip() or body


def _split_footer(body: str) -> tuple[str, str]:
    """Set apart a signature or list footer that follows the last quoted line."""
    last_quoted = body.rfind("\n>")
    end = body.find("\n", last_quoted + 1)
    if last_quoted >= 0 and end >= 0 and _BLANK_THEN_FOOTER.match(body, end):
        return body[:end], body[end:].lstrip()
    return body, ""


def _start_of_repeat(text: str, earlier: Sequence[str]) -> int | None:
    """Where the first head is after which every stretch of text is known.

    A stretch must match as a whole, so even a one-word answer inside it keeps it in view.
    """
    start, stretch = None, 0
    for head, end in islice(_heads(text), _MOST_HEADS):
        if start is None or not _is_known(text[stretch:head], earlier):
            start = head
        stretch = max(stretch, end)
        if _essence(rest := text[stretch:]) and _is_known(rest, earlier):
            return start
    return None


def _heads(text: str) -> Iterator[Span]:
    """Where quotes start: at attributions, at header blocks, and at a last run of `>` lines."""
    heads = quote_heads(text)
    first = next(heads, None)
    # The usual reply is settled without looking further.
    if first and "\n>" not in f"\n{text[: first[0]]}":
        yield first
        first = None
    run = _last_quoted_run(text)
    yield from merge([first] if first else [], heads, [] if run is None else [(run, run)])


def _last_quoted_run(text: str) -> int | None:
    start, at = None, len(text) + 1
    for line in reversed(text.split("\n")):
        at -= len(line) + 1
        if line[:1] == ">":
            start = at
        elif line.strip():
            break
    return start


def _is_known(text: str, earlier: Sequence[str]) -> bool:
    quoted = _essence(text)
    bodies = map(_essence, reversed(earlier))
    if len(quoted) < _TOO_SHORT_TO_PLACE:  # "No" is somewhere in most mail.
        return any(body.startswith(quoted) for body in bodies)
    return any(quoted in body for body in bodies)


@lru_cache(maxsize=128)
def _essence(text: str) -> bytes:
    data = text.replace("\xa0", " ").encode(errors="replace")
    if b"[" in data:
        data = _PICTURE.sub(b"", data)
    return _LINK.sub(b"", data).translate(None, _LAYOUT)
