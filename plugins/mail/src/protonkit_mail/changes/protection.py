"""`protect`: the senders and subjects that a plan must spare."""

import re
from collections import Counter
from collections.abc import Sequence

from protonkit.kit.text import fold
from protonkit.plugin import InvalidInput
from protonkit_mail.sender.domains import spellings


class Protection:
    """An entry that could be a domain or a word, as Booking.com, protects as both."""

    def __init__(self, entries: Sequence[str]) -> None:
        self._senders: dict[str, str] = {}
        self._words: dict[str, str] = {}
        self.spared: Counter[str] = Counter()
        for entry in (part.strip() for given in entries for part in re.split("[,;\n]", given)):
            bare = entry.rpartition("<")[2].strip("\"'> ")
            bare = re.sub(r"(?i)^(from|subject|mailto):", "", bare).strip("\"'* ")
            if sender := bare.lower().strip("@."):
                self.spared[entry] = 0
                self._senders[sender] = entry
                if "@" not in bare and (words := _plain(bare)):
                    self._words[words] = entry
        if entries and not self.spared:
            raise InvalidInput("`protect` names nothing.", "List addresses, domains or words.")

    @property
    def reads_subjects(self) -> bool:
        return bool(self._words)

    def of_sender(self, address: str) -> list[str]:
        """The entries that name this address, its domain, or a domain above that."""
        names = set()
        for spelling in spellings(address.lower()):
            labels = spelling.rpartition("@")[2].split(".")
            names |= {spelling, *(".".join(labels[start:]) for start in range(len(labels)))}
        return [self._senders[name] for name in names if name in self._senders]

    def of_subject(self, subject: str) -> list[str]:
        """Within words too, so that "Rechnung" spares a "Stromrechnung"."""
        plain = _plain(subject)
        return [entry for words, entry in self._words.items() if words in plain]


def _plain(text: str) -> str:
    return " ".join(fold(text).casefold().split())
