"""A folder that is too long for one statement, and an index that is large enough to compact."""

from protonkit_mail.index.lists import AT_ONCE
from support.mail import Letter

COUNT = AT_ONCE + 500


def note(number):
    source = f"From: a@post.example\r\nSubject: n{number}\r\n\r\nword{number % 7} everywhere\r\n"
    return Letter(f"n{number}", source=source.encode(), unread=number % 2 == 0)


def test_totals_stay_exact_as_mail_changes_all_along_a_long_folder(stage):
    mail = stage([note(number) for number in range(COUNT)])
    with mail.witness.connect() as other:
        other.select_folder("INBOX")
        uids = sorted(other.search("ALL"))
        gone = [uids[0], *uids[AT_ONCE - 2 : AT_ONCE + 2], uids[-1]]
        other.add_flags([uids[1], uids[AT_ONCE + 2], uids[-2]], ["\\Flagged"])
        other.move(gone, "Trash")
        unread = len(other.search("UNSEEN"))
    mail.sync()

    expected = {
        "in:inbox": COUNT - len(gone),
        "everywhere": COUNT - len(gone),
        "everywhere in:trash": len(gone),
        "is:unread": unread,
        "is:starred": 3,
        "word3 in:anywhere": len(range(3, COUNT, 7)),
    }
    totals = {q: mail.client.call("mail_search", query=q, limit=1)["total"] for q in expected}
    assert totals == expected
