"""Parses HTML in pieces of a bounded size.

The standard's parsing rules take quadratic time on deep nesting, so a long document is cut between
tags, and each piece starts by opening again what the last one left open.
"""

import re
from collections import Counter
from collections.abc import Iterator
from html import escape

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode

_TAGS_A_PIECE = 1500
_DEEPEST_CARRIED = 50
_LONGEST_CARRIED = 20_000
_MOST_COPIED = 20_000_000
_COST_OF_A_COPY = 40
_END = "protonkit-end-of-piece"
_FLAGS = re.IGNORECASE | re.DOTALL | re.ASCII
_ATTRIBUTES = r"""(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?)*+"""
_COMMENT = r"!--.*?(?:-->|\Z)"
_STYLE = r"style\b.*?(?:</style>|\Z)"
_TOKEN = rf"(?:<(?:{_COMMENT}|{_STYLE}|/?[a-z]{_ATTRIBUTES}|)[^<]*+)"
_PIECE = re.compile(
    rf"[^<]*+{_TOKEN}{{0,{_TAGS_A_PIECE}}}+(?:(?!<(?:tr|p|div|br)\b){_TOKEN}){{0,300}}+", _FLAGS
)
# Tags can hide from `_TOKEN` in what it takes for a comment, so a piece has a hard bound too.
_LONGEST_PIECE = re.compile(rf"[^<]*+(?:<[^<]*+){{0,{2 * _TAGS_A_PIECE}}}+")
_STYLES = re.compile(f"<(?:{_COMMENT}|({_STYLE}))", _FLAGS)
_FORMATTING = r"(?:b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u)(?=[\s/>])"
_FORMATTING_TAG = re.compile(rf"(</?)({_FORMATTING})", _FLAGS)
_FORMATTING_START = re.compile(rf"<{_FORMATTING}{_ATTRIBUTES}", _FLAGS)
_LINK_START = re.compile(rf"<a(?=[\s/]){_ATTRIBUTES}", _FLAGS)
# The parser compares each attribute of a tag with all those before it.
_ATTRIBUTE = r"""[\s/]*+(?:<|[^\s/<>=]++|=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>]*+))"""
_ATTRIBUTE_FLOOD = re.compile(rf"(<[a-z](?:{_ATTRIBUTE}){{400}}+){_ATTRIBUTES}", _FLAGS)
_TOO_SHORT_TO_FLOOD = 50_000


def pages(html: str) -> Iterator[tuple[LexborHTMLParser, int]]:
    """Each piece, parsed, with about the number of its tags."""
    if len(html) > _TOO_SHORT_TO_FLOOD:
        html = _ATTRIBUTE_FLOOD.sub(r"\1", html)
    tags = html.count("<")
    html = _without_runaway_formatting(html, tags)
    if tags <= _TAGS_A_PIECE:
        yield _parse(html), tags
        return
    styles = "".join(f"<{style}" for style in _STYLES.findall(html) if style)
    yield _parse(styles), 0  # A late style applies to early text too.
    start, still_open = 0, "<body>"
    while start < len(html):
        end = _reach(_PIECE, html, start, _reach(_LONGEST_PIECE, html, start, len(html)))
        piece = still_open + html[start:end]
        page = _parse(f"{piece}<!--{_END}-->")
        still_open, start = _open_tags(page), end
        yield page, piece.count("<")


def _without_runaway_formatting(html: str, tags: int) -> str:
    """The parser copies a formatting tag that is left open into every later block.

    Where the copies could fill the memory, such tags get names that it does not treat so, and a
    huge link loses its attributes. It keeps three of each like tag at most, and one link.
    """
    if len(html) * tags < _MOST_COPIED // 2:
        return html
    counts = Counter(_FORMATTING_START.findall(html))
    weight = sum((len(tag) + _COST_OF_A_COPY) * min(count, 3) for tag, count in counts.items())
    if weight * tags > _MOST_COPIED:
        html = _FORMATTING_TAG.sub(r"\1x-\2", html)
    return _LINK_START.sub(lambda link: "<a" if len(link[0]) > _LONGEST_CARRIED else link[0], html)


def _reach(pattern: re.Pattern[str], html: str, start: int, end: int) -> int:
    match = pattern.match(html, start, end)
    return match.end() if match else end


def _parse(html: str) -> LexborHTMLParser:
    return LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)


def _open_tags(page: LexborHTMLParser) -> str:
    """What was open at the comment that marks a piece's end."""
    around, node = [], page.root
    while node is not None and node.is_element_node:
        around.append(node)
        node = node.last_child
    if node is None:
        return "<body><template>" if around[-1].tag == "template" else ""
    if (text := node.text_content or "").endswith(f"<!--{_END}-->"):  # In a script, say.
        node.replace_with(text.removesuffix(f"<!--{_END}-->"))
        in_comment = False
    elif (comment := node.comment_content or "").endswith(_END):
        in_comment = comment != _END
    else:
        return ""
    if len(around) > 2 * _DEEPEST_CARRIED:  # Bare tags go first, since they cannot hide anything.
        styled = [element for element in around[:-_DEEPEST_CARRIED] if element.attributes]
        around = styled[:_DEEPEST_CARRIED] + around[-_DEEPEST_CARRIED:]
    tags = "".join(map(_start_tag, around))
    carried = tags if len(tags) <= _LONGEST_CARRIED else ""
    return f"{carried}<!--" if in_comment else carried


def _start_tag(element: LexborNode) -> str:
    given = (f' {name}="{escape(value or "")}"' for name, value in element.attributes.items())
    return f"<{element.tag}{''.join(given)}>"
