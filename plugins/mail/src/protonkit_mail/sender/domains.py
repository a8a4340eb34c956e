"""Who owns a domain, and whether one is made to be taken for another."""

import re
import unicodedata
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from protonkit.kit.text import words

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

SHORTEST_IMITATED = 4
_PUNYCODE = "xn--"
_LONGEST_LABEL = 63
# Anyone can have an address at these, so sharing the domain proves no connection.
PUBLIC_PROVIDERS = re.compile(
    r"(gmail|googlemail|outlook|hotmail|live|yahoo|ymail|icloud|me|aol|gmx|web|mail|email|yandex"
    r"|proton|protonmail|pm|tuta|tutanota|fastmail|posteo|mailbox|zoho|qq|163)(\.[a-z]{2,3}){1,2}"
)
_LOOKS_LIKE = str.maketrans(
    "аеорсухіјѕԁһкмтвнοαινκρτυ0135i",
    "aeopcyxljsdhkmtbhoalvkptuolesl",
)


@cache
def _suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()


@lru_cache(maxsize=50_000)
def owner(host: str) -> str:
    """The part of a host or an address that somebody registered, with Punycode decoded."""
    host = readable_host(host)
    return str(_suffixes().privatesuffix(host) or host)


def readable_host(host: str) -> str:
    """The one spelling of a host, or of an address's, whether it came in Punycode or not."""
    host = unicodedata.normalize("NFC", host.rpartition("@")[2].lower()).rstrip(".")
    return ".".join(map(_decoded, host.split("."))) if _PUNYCODE in host else host


def spellings(email: str) -> set[str]:
    """An address as it is, and with its host in Unicode and in Punycode."""
    local, host = email.rpartition("@")[0], readable_host(email)
    return {email, f"{local}@{host}", f"{local}@{'.'.join(map(_encoded, host.split('.')))}"}


def _decoded(label: str) -> str:
    """Not by the `idna` codec, which refuses ß. Only a name's own Punycode stands for it."""
    if label.startswith(_PUNYCODE) and len(label) <= _LONGEST_LABEL:
        with suppress(UnicodeError):
            name = label.removeprefix(_PUNYCODE).encode().decode("punycode")
            is_plain = name.isprintable() and unicodedata.normalize("NFC", name.lower()) == name
            if is_plain and _encoded(name) == label:
                return name
    return label


def _encoded(label: str) -> str:
    if label.isascii() or len(label) > _LONGEST_LABEL:
        return label
    return _PUNYCODE + label.encode("punycode").decode()


@lru_cache(maxsize=50_000)
def outline(text: str) -> str:
    """Text as it looks at a glance."""
    letters = "".join(words(text)).translate(_LOOKS_LIKE)
    return letters.replace("rn", "m").replace("vv", "w")


def imitates(host: str, genuine: str) -> bool:
    """Whether a host that `genuine`'s owner does not hold could be taken for theirs."""
    domain = owner(host)
    if domain == genuine or PUBLIC_PROVIDERS.fullmatch(domain):
        return False
    if f".{genuine}." in f".{readable_host(host)}":
        return True
    (name, _, suffix), (real_name, _, real_suffix) = domain.partition("."), genuine.partition(".")
    if name == real_name:  # Firms hold their name in many countries, but not with a letter missing.
        return len(suffix) != len(real_suffix) and _one_slip(suffix, real_suffix)
    if outline(name) == outline(real_name):
        return True
    if len(real_name) < SHORTEST_IMITATED:
        return False
    padded = f"-{real_name}-" in f"-{name}-" and not PUBLIC_PROVIDERS.fullmatch(genuine)
    return padded or _one_slip(name, real_name)


def _one_slip(one: str, other: str) -> bool:
    """A letter added, dropped or changed, or two swapped."""
    if abs(len(one) - len(other)) > 1 or (one[:1] != other[:1] and one[-1:] != other[-1:]):
        return False
    same = next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), None)
    if same is None:
        return one != other
    a, b = one[same:], other[same:]
    swapped = a[:2] == b[:2][::-1] and a[2:] == b[2:]
    return swapped or a[1:] in (b, b[1:]) or a == b[1:]
