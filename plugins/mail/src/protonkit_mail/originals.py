"""Fetching a message's own bytes, which the index does not keep."""

from functools import partial
from typing import Any

from protonkit.plugin import NotFound
from protonkit_mail.accounts import Account
from protonkit_mail.index.schema import message_key
from protonkit_mail.sources.base import Copy, MailboxChanged, Source


def fetch_original(account: Account, key: int, *, header_only: bool = False) -> bytes:
    """Call it outside any view, so that no read is held open while the server answers."""
    if (raw := _from_known_places(account, key, header_only)) is None:
        account.catch_up()
        raw = _from_known_places(account, key, header_only)
    if raw is None:
        raise NotFound(
            "The server no longer has this message where the index last saw it.",
            fix="If it was only moved, try again in a minute.",
        )
    return raw


def _from_known_places(account: Account, key: int, header_only: bool) -> bytes | None:
    with account.view() as view:
        places: list[Any] = view.execute(
            """SELECT name, validity, uid FROM visible m JOIN place ON msg = m.id
            JOIN box ON box.id = box WHERE key = ? AND uid > 0 ORDER BY box != folder""",
            (key,),
        ).fetchall()
    for mailbox, validity, uid in places:
        for copy in account.ask(partial(_fetch, mailbox, validity, uid, header_only), mailbox):
            if message_key(account.name, copy.provider_id) == key:
                return copy.raw
    return None


def _fetch(mailbox: str, validity: int, uid: int, header_only: bool, source: Source) -> list[Copy]:
    fetch = source.fetch_header if header_only else source.fetch
    try:
        return list(fetch(mailbox, validity, [uid]))
    except MailboxChanged:
        return []
