"""Totals are counted apart from rows. After any history, both agree with the server."""

import random
from datetime import UTC, datetime, timedelta

from support.mail import Letter, every_provider

FOLDERS = ("INBOX", "Archive", "Spam", "Trash", "Folders/Tax")
EXCLUDED = "Folders/Medical"
LABEL = "Labels/Home"
NOON = datetime(2025, 3, 1, 12, tzinfo=UTC)
QUERIES = {
    "": lambda letter, state: True,
    "apple": lambda letter, state: letter.body == "apple",
    "-apple": lambda letter, state: letter.body != "apple",
    "is:unread OR is:starred": lambda letter, state: state.unread or state.starred,
    "-(is:unread in:inbox)": lambda letter, state: not (state.unread and "INBOX" in state.folders),
    "apple OR is:starred": lambda letter, state: letter.body == "apple" or state.starred,
    "after:2025-03-01": lambda letter, state: letter.date >= NOON,
    "apple before:2025-03-01": lambda letter, state: letter.body == "apple" and letter.date < NOON,
}


def new_letter(draw, number, folder):
    return Letter(
        f"Note {number}",
        draw.choice(["apple", "birch"]),
        date=NOON + timedelta(days=draw.randint(-1, 1)),
        folder=folder,
        unread=draw.random() < 0.5,
    )


def disturb(mail, draw, letters, untouched):
    """One of each kind of change, each to another message."""
    moved, destroyed, flagged, labelled = (untouched.pop().subject for _ in range(4))
    mail.witness.move(moved, draw.choice(FOLDERS))
    mail.witness.destroy(destroyed)
    mail.witness.flag(flagged, unread=draw.random() < 0.5, starred=True)
    mail.witness.label(labelled, LABEL)
    letters.append(new_letter(draw, len(letters), "INBOX"))
    mail.witness.deliver(letters[-1])


def assert_exact(mail, letters):
    states = {state.subject: state for state in mail.witness.snapshot().values()}
    shown = [(one, states[one.subject]) for one in letters if one.subject in states]
    kept = [(one, state) for one, state in shown if not {"Spam", "Trash"} & set(state.folders)]
    for place, candidates in (("", kept), ("in:anywhere", shown)):
        for words, holds in QUERIES.items():
            query = f"{words} {place}"
            expected = sorted(one.subject for one, state in candidates if holds(one, state))
            assert sorted(mail.find(query, limit=7)) == expected, query
            for tool in ("mail_search", "mail_stats"):
                assert mail.client.call(tool, query=query, limit=1)["total"] == len(expected), query
    counts = {row["name"]: row for row in mail.client.call("mail_folders")["folders"]}
    for folder in ("INBOX", "Spam", "Trash"):
        held = [state.unread for _, state in shown if folder in state.folders]
        row = counts[mail.server.name(folder)]
        assert (row["total"], row["unread"]) == (len(held), sum(held)), folder


@every_provider
def test_totals_rows_and_folders_agree_with_the_server_as_mail_changes(stage):
    draw = random.Random(1)
    letters = [new_letter(draw, n, folder) for n, folder in enumerate(4 * FOLDERS)]
    private = Letter("Private", "apple", date=NOON, folder=EXCLUDED, labels=[LABEL], unread=True)
    mail = stage([*letters, private])
    mail.configure(exclude=[EXCLUDED])
    assert_exact(mail, letters)

    untouched = draw.sample(letters, len(letters))
    for resync in (False, True, False):
        if resync:
            mail.server.resync()
            mail.sync()
        disturb(mail, draw, letters, untouched)
        mail.sync()
        assert_exact(mail, letters)

    mail.configure()
    mail.sync()
    assert_exact(mail, [*letters, private])
