"""Each action, its undo, and the sequences that destroy mail on Bridge."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from support.mail import ME, WORK, Letter, State, every_provider

HOME, TRAVEL, BILLS = "Labels/Home", "Labels/Travel", "Folders/Bills"
SLOW = 600
LETTERS = [
    Letter("Plain", unread=True),
    Letter("Marked", folder="Folders/Work", labels=[HOME, TRAVEL], starred=True),
    Letter("Bill", folder=BILLS),
    Letter("Rubbish", folder="Trash"),
    Letter("Unfiled", folder="All Mail"),
    Letter("Reply", folder="Sent", sender=ME, to="ana@post.example"),
]
EFFECTS = {
    "read": lambda s: replace(s, unread=False),
    "unread": lambda s: replace(s, unread=True),
    "star": lambda s: replace(s, starred=True),
    "unstar": lambda s: replace(s, starred=False),
    "archive": lambda s: replace(s, folders=("Archive",)),
    "move": lambda s: replace(s, folders=(BILLS,)),
    "label": lambda s: replace(s, labels=tuple(sorted({*s.labels, TRAVEL}))),
    "unlabel": lambda s: replace(s, labels=tuple(set(s.labels) - {TRAVEL})),
    "trash": lambda s: replace(s, folders=("Trash",), labels=()),
    "spam": lambda s: replace(s, folders=("Spam",)),
}
TARGETS = {"move": BILLS, "label": TRAVEL, "unlabel": TRAVEL}


@pytest.fixture
def mail(stage):
    return stage(LETTERS, allow=["organize"], event_delay=SLOW)


def organize(mail, action, *subjects, **more):
    more = ({"target": TARGETS[action]} if action in TARGETS else {}) | more
    ids = [mail.id(subject) for subject in subjects]
    return mail.client.call("mail_organize", ids=ids, action=action, **more)


def settled(mail, subject):
    mail.server.settle()
    return mail.witness.state(subject)


def test_each_action_does_what_it_says_and_undo_puts_it_back(mail):
    before = mail.witness.snapshot()
    for action, effect in EFFECTS.items():
        result = organize(mail, action, "Plain", "Marked", "Plain")
        mail.server.settle()
        after = {k: effect(s) if s.subject in ("Plain", "Marked") else s for k, s in before.items()}
        assert mail.witness.snapshot() == after, action
        assert result["changed"] == sum(before[key] != after[key] for key in before)
        undone = mail.client.call("mail_undo", operation=result["operation"])
        mail.server.settle()
        assert (mail.witness.snapshot(), undone["changed"]) == (before, result["changed"]), action


@every_provider
def test_undo_restores_labels_that_still_seem_to_be_there(mail):
    with mail.unchanged():
        mail.client.call("mail_undo", operation=organize(mail, "trash", "Marked")["operation"])


@every_provider
def test_a_sync_during_the_servers_lag_does_not_undo_a_write_in_the_index(mail):
    organize(mail, "trash", "Marked")
    for _ in range(2):
        assert mail.find("in:trash -rubbish") == ["Marked"]
        assert mail.find("label:home in:anywhere") == []
        mail.home.sync()


@every_provider
def test_undo_restores_a_label_that_the_index_had_not_seen(mail):
    mail.witness.label("Plain", HOME)
    operation = organize(mail, "trash", "Plain")["operation"]
    mail.sync()
    mail.client.call("mail_undo", operation=operation)
    labels = (mail.server.name(HOME),)
    assert settled(mail, "Plain") == State("Plain", ("INBOX",), labels, unread=True)


def test_undo_leaves_alone_and_reports_what_the_user_has_changed_since(mail):
    operation = organize(mail, "archive", "Plain", "Marked")["operation"]
    mail.witness.move("Marked", BILLS)
    mail.witness.flag("Plain", starred=True)
    result = mail.client.call("mail_undo", operation=operation)
    assert result["changed"] == 1
    assert [left["ids"] for left in result["left_alone"]] == [[mail.id("Marked")]]
    assert settled(mail, "Marked").folders == (BILLS,)
    assert settled(mail, "Plain") == State("Plain", ("INBOX",), unread=True, starred=True)


def test_an_undo_can_be_undone_but_not_repeated(mail):
    operation = organize(mail, "archive", "Plain")["operation"]
    undone = mail.client.call("mail_undo", operation=operation)
    mail.client.call("mail_undo", operation=undone["operation"])
    assert mail.client.call("mail_undo", operation=operation)["changed"] == 0
    assert settled(mail, "Plain").folders == ("Archive",)


def test_restore_goes_back_to_where_we_took_it_from_else_to_the_inbox(mail):
    organize(mail, "trash", "Marked")
    assert organize(mail, "restore", "Marked", "Rubbish")["changed"] == 2
    assert organize(mail, "restore", "Marked", "Rubbish")["changed"] == 0
    assert settled(mail, "Marked") == State(
        "Marked", ("Folders/Work",), (HOME, TRAVEL), False, True
    )
    assert settled(mail, "Rubbish").folders == ("INBOX",)


@every_provider
def test_trashing_what_is_in_trash_destroys_nothing(mail):
    mail.id("Plain")
    organize(mail, "read", "Plain")
    mail.witness.move("Plain", "Trash")
    mail.witness.label("Bill", "Trash")  # A COPY, after which it lingers in its old folder.
    mail.witness.label("Unfiled", "Trash")
    for subject in ("Bill", "Plain", "Unfiled", "Rubbish"):
        assert organize(mail, "trash", subject)["changed"] == 0
    for subject in ("Bill", "Plain", "Unfiled", "Rubbish"):
        assert settled(mail, subject).folders == ("Trash",)


@every_provider
def test_two_servers_trash_a_message_once(mail):
    clients, ids = [mail.home.local() for _ in range(2)], [mail.id("Plain"), mail.id("Bill")]
    with ThreadPoolExecutor() as pool:
        calls = [pool.submit(c.call, "mail_organize", ids=ids, action="trash") for c in clients]
    assert sorted(call.result()["changed"] for call in calls) == [0, 2]
    assert settled(mail, "Plain").folders == settled(mail, "Bill").folders == ("Trash",)


def test_mail_in_no_folder_can_be_trashed_and_comes_back_to_the_archive(mail):
    operation = organize(mail, "trash", "Unfiled")["operation"]
    assert settled(mail, "Unfiled").folders == ("Trash",)
    mail.client.call("mail_undo", operation=operation)
    assert settled(mail, "Unfiled").folders == ("Archive",)


@every_provider
def test_a_change_survives_a_resync_and_so_does_its_undo(mail):
    mail.id("Marked")
    with mail.unchanged():
        mail.server.resync()
        operation = organize(mail, "trash", "Marked")["operation"]
        mail.server.settle()
        mail.server.resync()
        assert mail.client.call("mail_undo", operation=operation)["changed"] == 1


@every_provider
def test_a_dry_run_asks_the_server_and_changes_nothing(mail):
    mail.id("Bill")
    mail.witness.destroy("Bill")
    with mail.unchanged():
        result = organize(mail, "archive", "Plain", "Bill", dry_run=True)
    assert (result["would_change"], result["left_alone"][0]["count"]) == (1, 1)
    assert mail.client.call("mail_history")["operations"] == []


def test_a_confused_request_is_refused_with_the_right_call(mail):
    cases = [
        ("move", "travel", 'action="label"'),
        ("label", "bills", 'action="move"'),
        ("move", "Starred", 'action="star"'),
        ("move", "All Mail", 'action="archive"'),
        ("move", "Drafts", "cannot be filed"),
        ("move", "Folders/Bils", BILLS),
        ("move", None, "needs a `target`"),
        ("trash", BILLS, "takes no `target`"),
    ]
    with mail.unchanged():
        for action, target, advice in cases:
            arguments = {"ids": [mail.id("Plain")], "action": action, "target": target}
            assert advice in mail.client.refusal("mail_organize", **arguments)
        assert organize(mail, "move", "Reply", target="inbox")["left_alone"][0]["count"] == 1


def test_a_call_is_refused_with_51_ids_or_while_another_change_goes_on(mail, monkeypatch):
    ids = [mail.id("Plain")]
    monkeypatch.setattr("protonkit_mail.changes.link.LOCK_SECONDS", 0.05)
    with mail.unchanged(), mail.home.paths.lock("mail-personal.write"):
        assert "50" in mail.client.refusal("mail_organize", ids=ids * 51, action="star")
        assert "under way" in mail.client.refusal("mail_organize", ids=ids, action="star")


def test_nothing_is_trashed_while_the_index_is_far_behind_on_trash(mail, monkeypatch):
    monkeypatch.setattr("protonkit_mail.changes.link.MOST_UNKNOWN", 0)
    mail.witness.deliver(Letter("Unknown", folder="Trash"))
    with mail.unchanged():
        refusal = mail.client.refusal("mail_organize", ids=[mail.id("Plain")], action="trash")
    assert "too far behind" in refusal


def test_a_flag_needs_no_list_of_mailboxes_and_trash_one_search_a_label(stage):
    mail = stage(LETTERS, allow=["organize"], trace=True, event_delay=SLOW)
    for action, lists, searches in (("star", 0, 0), ("trash", 1, 3)):  # Two labels, and Trash.
        earlier = len(mail.server.commands())
        assert organize(mail, action, "Plain")["changed"] == 1
        sent = " ".join(mail.server.commands()[earlier:])
        assert (sent.count("LIST"), sent.count("SEARCH")) == (lists, searches)


def test_a_folder_made_a_moment_ago_is_a_target(mail):
    mail.witness.create_folder("Folders/New")
    assert organize(mail, "move", "Plain", target="new")["changed"] == 1


def test_one_call_spans_accounts_and_changes_none_if_one_would_refuse(stage):
    mail = stage([*LETTERS, Letter("Memo", account=WORK)], allow=["organize"])
    ids = [mail.id("Plain"), mail.id("Memo")]
    with mail.unchanged():
        assert "work" in mail.client.refusal("mail_organize", ids=ids, action="move", target=BILLS)
    result = mail.client.call("mail_organize", ids=ids, action="archive")
    assert mail.server.witness(WORK).state("Memo").folders == ("Archive",)
    assert mail.client.call("mail_undo", operation=result["operation"])["changed"] == 2


@every_provider
def test_wherever_the_line_drops_the_message_survives_and_undo_brings_it_back(stage):
    mail = stage(LETTERS, allow=["organize"], event_delay=SLOW, relayed=True)
    ids, before = [mail.id("Marked"), mail.id("Bill")], mail.witness.snapshot()
    for passed in range(0, 100_000, 450):
        mail.client.call("mail_organize", ids=ids, action="trash", dry_run=True)
        mail.relay.cut_once(after=passed)
        mail.client.attempt("mail_organize", ids=ids, action="trash")
        tripped = mail.relay.tripped.is_set()
        mail.relay.mend()
        mail.client.call("mail_organize", ids=ids, action="trash")
        for row in mail.client.call("mail_history", limit=2)["operations"]:
            if row["action"] == "trash":
                mail.client.call("mail_undo", operation=row["operation"])
        mail.server.settle()
        assert mail.witness.snapshot() == before, passed
        if not tripped:
            break
    assert passed > 1_000


def test_a_flag_follows_a_renamed_folder_but_not_beneath_an_excluded_one(stage):
    mail = stage(LETTERS, allow=["organize"], account={"exclude": ["Folders/Work"]})
    ids = [mail.id("Bill")]
    mail.witness.rename_folder(BILLS, "Folders/Paid")
    assert organize(mail, "star", "Bill")["changed"] == 1
    mail.witness.rename_folder("Folders/Paid", "Folders/Work/Paid")
    with mail.unchanged():
        assert mail.client.call("mail_organize", ids=ids, action="unstar")["changed"] == 0


def test_the_history_reaches_back_past_any_number_of_hidden_operations(stage):
    mail = stage(LETTERS, allow=["organize"])
    first = organize(mail, "star", "Plain")["operation"]
    for action in ["star", "unstar"] * 101:
        organize(mail, action, "Bill")
    assert len(mail.client.rows("mail_history", "operations", limit=100)) == 203
    mail.configure(allow=["organize"], exclude=[BILLS])
    for _ in ("before the sync that takes it up", "after it"):
        rows = mail.client.call("mail_history")["operations"]
        assert [row["operation"] for row in rows] == [first]
        mail.sync()
