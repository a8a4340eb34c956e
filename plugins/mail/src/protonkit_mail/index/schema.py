"""The index's tables, the bits of `msg.flags`, and the hashes that stand for text."""

from collections.abc import Iterable
from hashlib import blake2b
from pathlib import Path

from protonkit.kit.store import Carry

CONTENT_VERSION = 1
"""Raise it when messages are read differently: every index then rebuilds."""

UNREAD = 1
STARRED = 2
HIDDEN = 4
"""Its place is unknown or excluded, or it has not been read yet."""
WANTED = 8
"""Its text is missing or out of date."""
WRITTEN_HERE = 16
"""From one of the account's addresses, and not received from a server."""
MINE = 32
"""Written here, or in Sent or Drafts."""
HAS_ATTACHMENT = 64
NEWSLETTER = 128
AUTOMATED = 256
RECEIPT = 512
ASIDE = 1024
"""Hidden, or in Spam or Trash: the few that a plain search leaves out."""
BARRED = 2048
"""Excluded now, or when it went to Spam or Trash."""
FROM_CONTENT = WRITTEN_HERE | HAS_ATTACHMENT | NEWSLETTER | AUTOMATED | RECEIPT

LAST_ROW = 1 << 62
RECIPIENT_FIELDS = {"to": 1, "cc": 2, "bcc": 4}

SCHEMA = Path(__file__).with_suffix(".sql").read_text("utf-8").format_map(globals())
ONCE_EXCLUDED = Carry(
    f"SELECT id, ts, size, key FROM msg WHERE flags & {BARRED}",
    f"""INSERT INTO msg(id, ts, size, key, folder, flags)
    VALUES (?, ?, ?, ?, 0, {BARRED | HIDDEN | ASIDE})""",
)
"""The server does not say where mail in Trash came from, so only the old index knows."""


def hashed(text: str) -> int:
    digest = blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def hash_list(texts: Iterable[str]) -> str:
    """For SQL's `IN`."""
    return f"({','.join(str(hashed(text)) for text in texts)})"


def message_key(account: str, provider_id: str) -> int:
    return hashed(f"{account}\n{provider_id}")


def public_id(key: int) -> str:
    return key.to_bytes(8, signed=True).hex()


def key_of(message_id: str) -> int | None:
    """The key behind an id that a tool gave, or None if this is no such id."""
    try:
        data = bytes.fromhex(message_id)
    except ValueError:
        return None
    return int.from_bytes(data, signed=True) if len(data) == 8 else None
