"""A few letters, and an account that reads them from an export."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

import pytest

from support.mail import ME, Letter, exports, pdf


def on(day):
    return datetime(2025, 6, day, 10, tzinfo=UTC)


LEASE = Letter("Lease", "Signed.\nFrom now on, rent is due.", date=on(1), starred=True)
LETTERS = [
    LEASE,
    Letter("Re: Lease", "Thanks.", sender=ME, folder="Sent", answers=LEASE, date=on(2)),
    Letter("Bill", folder="Folders/Home/Bills", files={"a.pdf": pdf("zqwater")}, date=on(3)),
    Letter("Grüße", "Schöne Grüße", unread=True, labels=["Labels/Friends"], date=on(4)),
    Letter("Prize", folder="Spam", date=on(5)),
]
LETTERS[2] = replace(LETTERS[2], source=LETTERS[2].raw())  # Its boundary is random.
FORMS = {
    "proton": exports.proton_export,
    "eml": exports.eml_tree,
    "maildir++": exports.maildir,
    "nested maildir": partial(exports.maildir, nested=True),
    "takeout": exports.takeout,
    "thunderbird": exports.thunderbird,
    "mboxes": exports.unix_mboxes,
}
every_form = pytest.mark.parametrize("form", FORMS)


def use(home, path, allow=(), **more):
    account = {"provider": "files", "path": str(path), **more}
    home.configure({"allow": list(allow), "mail": {"accounts": {"old": account}}})
    home.sync()
    return home.local()


def rows(client, query=""):
    return client.rows("mail_search", "messages", query=query, limit=100)


def find(client, query=""):
    return [row["subject"] for row in rows(client, query)]


def ids(client):
    return {row["subject"]: row["id"] for row in rows(client, "in:anywhere")}
