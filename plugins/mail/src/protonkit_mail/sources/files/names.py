"""Folder names in an export, and the roles that they suggest."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import accumulate

from protonkit.kit.text import clean
from protonkit_mail.sources.base import Role

LOOSE = "Mail"
"""The folder of messages that lie directly in the export's own directory."""
_NAMES: dict[Role, str] = {
    "inbox": "inbox|posteingang|boîte de réception|recibidos|posta in arrivo|caixa de entrada"
    "|postvak in",
    "sent": "sent|sent mail|sent items|sent messages|gesendet|gesendete elemente|envoyés"
    "|messages envoyés|enviados|enviado|posta inviata|inviati|verzonden",
    "drafts": "drafts|draft|entwürfe|entwurf|brouillons|borradores|bozze|rascunhos|concepten",
    "archive": "archive|archives|archived|archiv|archiviert|archivés|archivados|archiviati"
    "|arquivados|gearchiveerd",
    "spam": "spam|junk|junk email|junk e-mail|bulk mail",
    "trash": "trash|bin|deleted items|deleted messages|papierkorb|corbeille|papelera|cestino"
    "|lixeira|prullenbak",
    "all": "all mail|alle nachrichten|tous les messages",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split("|")}
_SYSTEM_PARENTS = ("", "inbox", "[gmail]", "[google mail]")
_USER_PARENTS = ("folders", "labels")


def role_of(name: str) -> Role:
    return _ROLES.get(name.casefold(), "")


def roles(folders: Collection[str]) -> dict[str, Role]:
    """Only at the top of an account: `Novel/Drafts` holds no drafts of mail."""
    split = {name: name.casefold().rpartition("/") for name in folders}
    alike = Counter(parent for parent, _, last in split.values() if role_of(last))
    tops = {*_SYSTEM_PARENTS, *(parent for parent, count in alike.items() if count > 1)}
    return {
        name: role_of(last)
        for name, (parent, _, last) in split.items()
        if parent in tops and parent.partition("/")[0] not in _USER_PARENTS
    }


def parents(name: str) -> list[str]:
    """Without those that only group the others, such as `Folders`."""
    above = accumulate(name.split("/")[:-1], lambda parent, child: f"{parent}/{child}")
    return [one for one in above if one.casefold() not in (*_SYSTEM_PARENTS, *_USER_PARENTS)]


def folder_name(steps: Sequence[str]) -> str:
    """From a path below the export, without the marks of Maildir++, Thunderbird and Apple Mail."""
    parts = []
    for step in steps:
        bare = step.removesuffix(".sbd").removesuffix(".mbox").removesuffix(".mbx")
        parts += _dotted(bare) if bare.startswith(".") else [bare]
    name = "/".join(filter(None, parts)).encode(errors="replace").decode()
    return unicodedata.normalize("NFC", clean(name))


def _dotted(step: str) -> list[str]:
    if step.endswith(".directory"):  # KMail keeps the children of Work in .Work.directory.
        return [step[1:].removesuffix(".directory")]
    if "&" in step and "-" in step and step.isascii():
        from imapclient import imap_utf7

        try:
            step = imap_utf7.decode(step.encode())
        except UnicodeError:
            return step.split(".")
    return step.split(".")
