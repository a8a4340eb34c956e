"""Bytes to text, text fit to show, and text fit to search."""

import codecs
import re
import unicodedata

FOLD_VERSION = 1
"""Raise it when `fold` changes: every index then rebuilds."""

# Controls, surrogates, and characters that draw nothing or reorder what is drawn. Joiners and
# emoji selectors stay only after a character beyond ASCII, where scripts and emoji need them.
_UNSHOWN_CHARACTER = (
    "[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f"
    "\u202a-\u202e\u2060-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb\ud800-\udfff\U000e0000-\U000e0fff"
    "\u200c\u200d\ufe00-\ufe0f]"
)
# `re` skips ahead to an `xx*` twice as fast as to an `x+`.
_UNSHOWN = re.compile(f"{_UNSHOWN_CHARACTER}{_UNSHOWN_CHARACTER}*")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")
_JOINERS = re.compile("[\ufe00-\ufe0f]?[\u200c\u200d]?")
_UNSPACED_SCRIPTS = re.compile(
    "[\u0e00-\u0eff\u0f00-\u0fff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uac00-\ud7ff\uf900-\ufaff"
    "\U00020000-\U0003ffff]"
)
# Accents, Hebrew points and Arabic vowels, which people leave out when they type a search.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670]")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
    | {"ي": "ی", "ى": "ی", "ك": "ک", "ʼ": " "}
)
# Mail needs more of the first two than Python's codecs of the name hold. Browsers refuse the rest.
_MAIL_CODECS = {"gbk": "gb18030", "iso-2022-jp": "iso2022_jp_ext"}
_MAIL_CODECS |= {"iso-2022-kr": "iso2022_kr", "hz-gb-2312": "hz"}


def decode(data: bytes, charset: str | None = None) -> str:
    """Text from bytes, by their byte order mark, else their label, else their look."""
    # Mail programs put "us-ascii" on anything, so it says nothing about the other bytes.
    if charset and charset.lower() != "us-ascii":
        import webencodings

        encoding = webencodings.lookup(charset)
        if encoding and (
            codec := _MAIL_CODECS.get(encoding.name) or _MAIL_CODECS.get(charset.lower())
        ):
            encoding = webencodings.Encoding(codec, codecs.lookup(codec))
        if encoding and encoding.name != "replacement":
            return str(webencodings.decode(data, encoding)[0])
    if data.isascii() and 0x1B not in data and 0 not in data:  # Spares loading chardet's models.
        return data.decode()
    from chardet import EncodingEra, detect

    found = detect(data, encoding_era=EncodingEra.MODERN_WEB, max_bytes=len(data))
    return data.decode(found["encoding"] or "utf-8", errors="replace")


def clean(text: str) -> str:
    """Text without what could hide words from a person or act on a terminal."""
    return _UNSHOWN.sub(_keep_joiner, text)


def _keep_joiner(run: re.Match[str]) -> str:
    before = run.string[run.start() - 1 : run.start()]
    needed = not before.isascii() and not before.isspace() and _JOINERS.fullmatch(run[0])
    return run[0] if needed else ""


def one_line(text: str, most: int) -> str:
    """Text on a single line, cut to `most` characters."""
    line = " ".join(text[: 4 * most].split())
    return line if len(line) <= most and len(text) <= 4 * most else f"{line[: most - 1]}…"


def fold(text: str) -> str:
    """Text as it is indexed and searched: lower case, without accents, split into words.

    What remains beyond ASCII is part of a word, so FTS5's `ascii` tokenizer finds the rest of the
    boundaries. Scripts written without spaces get a word a character, and are searched as phrases.
    """
    if not text.isascii():
        text = _BEYOND_ASCII.sub(_fold_run, text)
    return text.lower()


def _fold_run(run: re.Match[str]) -> str:
    # NFKC would spell out the trade mark sign, and join it to the word before.
    return unicodedata.normalize("NFKC", run[0].replace("™", " ")).translate(_FOLDED)


class _Folded(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if character.isascii():
            folded = character
        elif category == "Cf" or _UNSHOWN.match(character):
            folded = ""
        elif category == "So" or (category[0] in "LMN" and _UNSPACED_SCRIPTS.match(character)):
            folded = f" {character} "
        elif category == "Nd":
            folded = str(unicodedata.digit(character))
        elif category[0] not in "LMN":
            folded = " "
        elif character in "йЙ":  # A letter of its own, not an и with an accent.
            folded = "й"
        else:
            bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", character.casefold()))
            folded = unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS)
        self[code] = folded
        return folded


_FOLDED = _Folded()
# Negated, because a class that spans Unicode takes milliseconds to compile.
NOT_IN_WORDS = r"\x00-/:-`{-\x7f"
_WORD = re.compile(f"[^{NOT_IN_WORDS}]+")


def words(text: str) -> list[str]:
    """The words that an index makes of some text."""
    return _WORD.findall(fold(text))
