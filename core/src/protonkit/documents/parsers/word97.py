"""The parts of a binary Word file that anydoc does not give. Section numbers are [MS-DOC]'s."""

import re
import struct
from collections.abc import Iterator
from io import BytesIO
from itertools import pairwise
from typing import NamedTuple

import olefile

# Places in the file's header (2.5.1).
_FLAGS, _STORY_LENGTHS, _FORMAT_PAGES, _PIECE_TABLE = 0x0A, 0x4C, 0xFA, 0x1A2
_ENCRYPTED, _SECOND_TABLE = 0x100, 0x200
_ONE_BYTE_PIECE = 1 << 30
_PAGE_BYTES = 512
_DELETED, _HIDDEN = 0x0800, 0x083C
_SWITCHED_ON = (b"\x01", b"\x81")
# By the top three bits of a property's code (2.2.5.1). For 6, the value states its own length.
_VALUE_BYTES = {0: 1, 1: 1, 2: 2, 3: 4, 4: 2, 5: 2, 7: 3}

_HIDDEN_MARK, _DELETED_MARK = "\x7f", "\x1f"
"""A control character and Word's optional hyphen, both of which anydoc drops."""
_UNSHOWN = re.compile("\x13[^\x13\x14\x15]*[\x14\x15]|\x1f")
"""A field's code, or an optional hyphen."""


class _Piece(NamedTuple):
    start: int
    end: int
    width: int
    """Bytes a character."""


class WordFile:
    def __init__(self, data: bytes) -> None:
        self._data = data
        with olefile.OleFileIO(BytesIO(data)) as file:
            self._word: bytes = file.openstream("WordDocument").read()
            (self._flags,) = struct.unpack_from("<H", self._word, _FLAGS)
            name = "1Table" if self._flags & _SECOND_TABLE else "0Table"
            self._table: bytes = file.openstream(name).read()

    def stories(self) -> Iterator[str]:
        """The body, the footnotes and so on, in the order of 2.3."""
        characters = b"".join(map(self._as_utf16, self._pieces()))
        at = 0
        for length in struct.unpack_from("<8I", self._word, _STORY_LENGTHS):
            story = characters[at : at + 2 * length].decode("utf-16-le", errors="replace")
            at += 2 * length
            yield re.sub("[\x00-\x1f]", " ", _UNSHOWN.sub("", story))

    def has_hidden_marks(self) -> bool:
        return any(_HIDDEN_MARK in story for story in self.stories())

    def with_unseen_marked(self) -> bytes:
        """The file, with a mark in place of each character that is hidden or deleted."""
        if self._flags & _ENCRYPTED or not (runs := list(self._unseen_runs())):
            return self._data
        word, marks = bytearray(self._word), bytearray(len(self._word))
        for start, end, mark in runs:
            marks[start:end] = mark.encode() * len(marks[start:end])
        for start, end, width in self._pieces():
            for at in range(start, end, width):
                # Control characters stay: they end paragraphs and cells, and enclose fields.
                if marks[at] and int.from_bytes(word[at : at + width], "little") >= ord(" "):
                    word[at : at + width] = marks[at].to_bytes(width, "little")
        with olefile.OleFileIO(buffer := BytesIO(self._data)) as file:
            file.write_stream("WordDocument", bytes(word))
            return buffer.getvalue()

    def _in_table(self, pointer: int) -> bytes:
        start, size = struct.unpack_from("<II", self._word, pointer)
        return self._table[start : start + size]

    def _as_utf16(self, piece: _Piece) -> bytes:
        text = self._word[piece.start : piece.end]
        return text if piece.width == 2 else text.decode("cp1252", "replace").encode("utf-16-le")

    def _pieces(self) -> Iterator[_Piece]:
        """Where the text lies, in reading order (2.4.1)."""
        index, at = self._in_table(_PIECE_TABLE), 0
        while index[at] == 1:  # Formatting comes first.
            at += 3 + int.from_bytes(index[at + 1 : at + 3], "little")
        table = index[at + 5 :]
        count = (len(table) - 4) // 12
        bounds = struct.unpack_from(f"<{count + 1}I", table)
        for number, (first, end) in enumerate(pairwise(bounds)):
            (place,) = struct.unpack_from("<I", table, 4 * (count + 1) + 8 * number + 2)
            if place & _ONE_BYTE_PIECE:
                start = (place ^ _ONE_BYTE_PIECE) // 2
                yield _Piece(start, start + end - first, 1)
            else:
                yield _Piece(place, place + 2 * (end - first), 2)

    def _unseen_runs(self) -> Iterator[tuple[int, int, str]]:
        """The start, end and mark of each, by the formatting applied directly to it (2.4.6.2)."""
        index = self._in_table(_FORMAT_PAGES)
        count = (len(index) - 4) // 8
        for number in struct.unpack_from(f"<{count}I", index, 4 * (count + 1)):
            page = self._word[number * _PAGE_BYTES : (number + 1) * _PAGE_BYTES]
            bounds = struct.unpack_from(f"<{page[-1] + 1}I", page)
            for (start, end), place in zip(pairwise(bounds), page[4 * len(bounds) :], strict=False):
                on = set(_switched_on(page, 2 * place)) if place else set()
                if on & {_HIDDEN, _DELETED}:
                    yield start, end, _DELETED_MARK if _DELETED in on else _HIDDEN_MARK


def _switched_on(page: bytes, place: int) -> Iterator[int]:
    """The codes of the properties that the list at this place turns on."""
    at, end = place + 1, place + 1 + page[place]
    while at + 2 < end:
        (code,) = struct.unpack_from("<H", page, at)
        size = _VALUE_BYTES.get(code >> 13, 1 + page[at + 2])
        if page[at + 2 : at + 2 + size] in _SWITCHED_ON:
            yield code
        at += 2 + size
