"""Changes to an Office file, before anydoc reads it, where that would misreport the file.

It leaves out the rows that a filter hides, shows text that is hidden or deleted, runs comments and
shapes into the words beside them, and does not say where a slide starts.
"""

import re
import struct
import zipfile
from collections.abc import Callable, Iterator
from io import BytesIO

import olefile

from protonkit.documents.document import MAX_BYTES
from protonkit.documents.parsers.word97 import WordFile

SLIDE_START = "\ue0f0"
HIDDEN_TEXT = "\ue0f1"
"""Marks from Unicode's private area, which anydoc passes on as text."""

_SLIDE, _HIDDEN = SLIDE_START.encode(), HIDDEN_TEXT.encode()
_DRAWING_NAMES = b"http://schemas.openxmlformats.org/drawingml/2006/main"
_VANISH = re.compile(rb'<w:vanish\b(?! w:val="(?:0|false|off)")')
_RTF_MARGIN = re.compile(rb"\{\\(?:header|footer)[lrf]?\b ?")
_RTF_INNERMOST_GROUP = re.compile(rb"\{(?<!\\\{)[^{}\\]*(?:\\.[^{}\\]*)*\}", re.S)
_RTF_UNSEEN = re.compile(rb"\{(?:\\[a-z]+-?\d*|\s){0,50}?\\(v|deleted)\b")
_RTF_SHOWN_AGAIN = re.compile(rb"\\(?:v0|deleted0|plain)\b")
# For each kind of record in an Excel 97 file, the byte and the bits that hide a row, a column or
# a sheet ([MS-XLS] 2.4.221, 2.4.53 and 2.4.28).
_HIDING_BITS = {0x208: (12, 0x20), 0x7D: (8, 0x01), 0x85: (4, 0x03)}
_FILE_PASSWORD = 0x2F


def amended(data: bytes, format: str | None) -> bytes:
    if format == "rtf":
        # As plain groups, headers and footers are read with the body.
        return _RTF_INNERMOST_GROUP.sub(_rtf_group, _RTF_MARGIN.sub(b"{", data))
    if format == "doc":
        return WordFile(data).with_unseen_marked()
    if not data.startswith(b"PK"):
        return _binary_workbook(data) if format == "xlsx" else data
    with zipfile.ZipFile(BytesIO(data)) as package:
        if sum(part.file_size for part in package.infolist()) > 4 * MAX_BYTES:
            return data
        changed = dict(_changed_parts(package, format))
        if not changed:
            return data
        with zipfile.ZipFile(buffer := BytesIO(), "w") as copy:
            for name in dict.fromkeys(package.namelist()):
                copy.writestr(name, changed.get(name) or package.read(name))
    return buffer.getvalue()


def _changed_parts(package: zipfile.ZipFile, format: str | None) -> Iterator[tuple[str, bytes]]:
    names = package.namelist()
    styles = b"".join(map(package.read, {"word/styles.xml", "styles.xml"}.intersection(names)))
    changes: dict[str | None, tuple[str, Callable[[bytes], bytes]]] = {
        "docx": (r"word/(document|\w+notes)\d*\.xml", lambda xml: _word(xml, styles)),
        "xlsx": (r"xl/(workbook|worksheets/[^/]+)\.xml", _workbook),
        "pptx": (r"ppt/slides/[^/]+\.xml", _slide),
        "odt": (r"content\.xml", lambda xml: _open_text(xml, styles)),
        "ods": (r"content\.xml", lambda xml: _open_comments(xml, b"table:table-cell")),
        "odp": (r"content\.xml", _open_slides),
    }
    pattern, change = changes.get(format, ("", bytes))
    for name in filter(re.compile(pattern).fullmatch, names):
        if (xml := change(before := package.read(name))) != before:
            yield name, xml


def _element(name: bytes) -> re.Pattern[bytes]:
    """One with content, and with none of its own kind inside."""
    return re.compile(rb"<%s(?: [^<>]*)?(?<!/)>[^<]*(?:<(?!/?%s[ >])[^<]*)*</%s>" % ((name,) * 3))


def _word(xml: bytes, styles: bytes) -> bytes:
    hiding = {
        name
        for style in _element(b"w:style").findall(styles)
        if _VANISH.search(style)
        for name in re.findall(rb'w:styleId="([^"]*)"', style)
    }

    def run(found: re.Match[bytes]) -> bytes:
        now = found[0].partition(b"<w:rPrChange")[0]  # What follows is how it used to look.
        styled = not hiding.isdisjoint(re.findall(rb'<w:rStyle w:val="([^"]*)"', now))
        if b"</w:t>" in found[0] and (_VANISH.search(now) if b"<w:vanish" in now else styled):
            return b"<w:r><w:t>%s</w:t></w:r>" % _HIDDEN
        return found[0]

    xml = xml.replace(b"<w:noBreakHyphen/>", b"<w:t>-</w:t>")
    return _element(b"w:r").sub(run, xml) if hiding or b"<w:vanish" in xml else xml


def _workbook(xml: bytes) -> bytes:
    hiding = rb'(<(?:\w+:)?(?:row|col|sheet)\b[^<>]*?) (?:hidden="(?:1|true)"|state="\w+")'
    is_hiding = any(sign in xml for sign in (b'hidden="1"', b'hidden="true"', b' state="'))
    return re.sub(hiding, rb"\1", xml) if is_hiding else xml


def _binary_workbook(data: bytes) -> bytes:
    with olefile.OleFileIO(buffer := BytesIO(data)) as file:
        name = "Workbook" if file.exists("Workbook") else "Book"
        records, at = bytearray(file.openstream(name).read()), 0
        while at + 4 <= len(records):
            kind, size = struct.unpack_from("<HH", records, at)
            if kind == _FILE_PASSWORD:
                return data
            byte, bits = _HIDING_BITS.get(kind, (size, 0))
            if byte < size:
                records[at + 4 + byte] &= ~bits
            at += 4 + size
        file.write_stream(name, bytes(records))
        return buffer.getvalue()


def _slide(xml: bytes) -> bytes:
    text = b'<a:p xmlns:a="%s"><a:r><a:t>%s</a:t></a:r></a:p>' % (_DRAWING_NAMES, _SLIDE)
    shape = rb"\g<0><\1sp><\1txBody>%s</\1txBody></\1sp>" % text
    return re.sub(rb"<(\w+:|)spTree>", shape, xml, count=1)


def _open_slides(xml: bytes) -> bytes:
    box = b"<draw:text-box><text:p>%s</text:p></draw:text-box>" % _SLIDE
    xml = re.sub(rb"(<draw:page [^<>]*)/>", rb"\1></draw:page>", xml)
    frame = b'<draw:frame presentation:class="title">%s</draw:frame>' % box
    return re.sub(rb"<draw:page [^<>]*>", rb"\g<0>" + frame, xml)


def _open_text(xml: bytes, styles: bytes) -> bytes:
    hiding = {
        name
        for style in _element(b"style:style").findall(styles + xml)
        if b'text:display="none"' in style
        for name in re.findall(rb'style:name="([^"]*)"', style)
    }

    def span(found: re.Match[bytes]) -> bytes:
        style = re.match(rb'[^>]*text:style-name="([^"]*)"', found[0])
        return _HIDDEN if style and style[1] in hiding else found[0]

    xml = _element(b"text:span").sub(span, xml) if hiding else xml
    apart = rb"<draw:(?!frame|a\b)|</(?:svg:title|svg:desc|text:p)>"
    return re.sub(apart, rb" \g<0>", _open_comments(xml, b"office:text"))


def _open_comments(xml: bytes, container: bytes) -> bytes:
    """Each becomes the last paragraph of the element around it that has this name."""
    waiting: list[bytes] = []

    def move(found: re.Match[bytes]) -> bytes:
        if found[0].startswith(b"</"):
            comments = b"".join(waiting)
            waiting.clear()
            return comments + found[0]
        text = re.sub(rb"<[^<>]*>", b"", b" ".join(_element(b"text:p").findall(found[0])))
        waiting.append(b"<text:p>[comment: %s]</text:p>" % text)
        return b""

    either = b"%s|</%s>" % (_element(b"office:annotation").pattern, container)
    return re.sub(either, move, xml) if b"<office:annotation" in xml else xml


def _rtf_group(group: re.Match[bytes]) -> bytes:
    switched_on = _RTF_UNSEEN.match(group[0])
    if not switched_on or _RTF_SHOWN_AGAIN.search(group[0], switched_on.end()):
        return group[0]
    return rb"{\uc0\u%d }" % (ord(HIDDEN_TEXT) - 0x10000) if switched_on[1] == b"v" else b""
