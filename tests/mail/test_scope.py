"""What a server may not see stays unseen by every route."""

import json
from datetime import UTC, datetime

import pytest

from protonkit.plugin import Scope
from support.mail import ME, WORK, Letter, every_provider

MEDICAL = "Folders/Medical"
VISIT = Letter("Visit", "shared opening", date=datetime(2025, 5, 1, tzinfo=UTC))
RESULTS = Letter(
    "Results",
    "shared diagnosis",
    sender="Doctor Quill <doctor@clinic.example>",
    folder=MEDICAL,
    labels=["Labels/Home"],
    starred=True,
    answers=VISIT,
)
NESTED = Letter("Results too", "diagnosis", sender=RESULTS.sender, folder=f"{MEDICAL}/Old")
REPLY = Letter("Results, thanks", sender=ME, to=RESULTS.sender, folder=MEDICAL)
IMITATOR = Letter("Offer", "shared", sender="x@clinik.example")
LETTERS = [VISIT, RESULTS, NESTED, REPLY, IMITATOR]
SECRETS = ("results", "diagnosis", "quill", "clinic", "medical")


def everything_shown(client, visible_ids):
    queries = [
        "",
        "in:anywhere",
        "is:starred",
        "label:Home",
        'in:"All Mail"',
        "diagnosys",
        "from:clinc",
    ]
    replies = [client.attempt("mail_search", query=query, threads=True) for query in queries]
    replies += [client.attempt("mail_search", query="in:Medicl"), client.attempt("mail_folders")]
    for by in ("sender", "recipient", "person", "domain", "folder", "subject"):
        replies.append(client.attempt("mail_stats", query="in:anywhere", by=by))
    for tool in ("mail_read", "mail_thread", "mail_check_sender"):
        replies += [client.attempt(tool, id=one) for one in visible_ids]
    return json.dumps([reply.text for reply in replies] + [client.call("status")]).lower()


def assert_hidden(mail, client):
    rows = client.rows("mail_search", "messages", query="in:anywhere")
    assert sorted(row["subject"] for row in rows) == ["Offer", "Visit"]
    assert client.call("mail_search", query="shared", limit=1)["total"] == 2
    shown = everything_shown(client, [row["id"] for row in rows])
    assert [secret for secret in SECRETS if secret in shown] == []


@every_provider
def test_an_excluded_folder_shows_by_no_route(stage):
    mail = stage(LETTERS, account={"exclude": ["medical"]})

    assert_hidden(mail, mail.client)


@every_provider
def test_a_folder_scope_shows_nothing_else_and_leaves_the_shared_index_whole(stage):
    mail = stage(LETTERS)
    narrow = mail.home.local(scope=Scope(folders=("INBOX",)))

    assert_hidden(mail, narrow)
    assert "no message" in narrow.refusal("mail_read", id=mail.id("Results"))
    assert mail.find("diagnosis from:doctor in:Medical") == ["Results"]


def test_a_scope_whose_folder_was_renamed_does_not_pass_for_an_empty_mailbox(stage):
    mail = stage([RESULTS])
    narrow = mail.home.local(scope=Scope(folders=("INBOX", MEDICAL)))
    assert "notice" not in narrow.call("mail_search")

    mail.witness.rename_folder(MEDICAL, "Folders/Health")
    mail.sync()

    page = narrow.call("mail_search")
    assert page["total"] == 0
    assert "--folder" in page["notice"]


@every_provider
def test_a_new_exclusion_holds_at_once_and_the_next_sync_purges_the_text(stage):
    mail = stage(LETTERS)
    mail.configure(exclude=[MEDICAL])
    assert_hidden(mail, mail.client)

    mail.sync()
    mail.configure()  # With no sync, only what the index still holds can come back.
    assert mail.find("diagnosis") == []

    mail.sync()
    assert sorted(mail.find("diagnosis")) == ["Results", "Results too"]


@every_provider
def test_renaming_an_excluded_folder_stops_the_sync_rather_than_show_it(stage):
    mail = stage(LETTERS, account={"exclude": [MEDICAL]})
    mail.witness.rename_folder(MEDICAL, "Folders/Health")

    failed = mail.home.run("sync")

    assert failed.returncode == 1
    assert "exclude" in failed.stdout + failed.stderr
    assert_hidden(mail, mail.client)
    assert "exclude" in mail.client.call("mail_search")["notice"]


def test_a_misspelt_exclusion_refuses_reads_of_an_index_that_holds_the_folder(stage):
    mail = stage(LETTERS)
    mail.configure(exclude=["Folders/Medicl"])

    assert "exclude" in mail.client.refusal("mail_search", query="diagnosis")
    assert MEDICAL in mail.home.run("doctor", "--json").stdout


@every_provider
def test_excluded_mail_stays_hidden_when_its_owner_throws_it_away(stage):
    mail = stage(
        [VISIT, Letter("Private", labels=["Labels/Health"])], account={"exclude": ["Health"]}
    )
    mail.witness.move("Private", "Trash")
    mail.sync()
    assert mail.find("in:anywhere") == ["Visit"]

    mail.configure()
    mail.sync()
    assert mail.find("in:trash") == ["Private"]


@every_provider
@pytest.mark.parametrize(("exclude", "shown"), [(["Health"], []), ([], ["Private"])])
def test_thrown_away_mail_stays_hidden_through_an_upgrade_while_anything_is_excluded(
    stage, monkeypatch, exclude, shown
):
    mail = stage(
        [VISIT, Letter("Private", labels=["Labels/Health"])], account={"exclude": ["Health"]}
    )
    mail.witness.move("Private", "Trash")
    mail.sync()
    for release in ("next", "the one after"):
        monkeypatch.setattr("protonkit_mail.accounts.CONTENT_VERSION", release)
        mail.configure(exclude=exclude)
        assert "unfinished" in mail.client.call("mail_search")["notice"]
    mail.sync()
    assert mail.find("in:trash") == shown

    mail.witness.move("Private", "Archive")
    mail.configure()
    mail.sync()
    assert sorted(mail.find()) == ["Private", "Visit"]


def test_exclusion_follows_mail_in_and_out_and_through_a_resync(stage):
    mail = stage(LETTERS, account={"exclude": [MEDICAL]})
    mail.server.resync()
    mail.sync()
    assert_hidden(mail, mail.client)

    mail.witness.move("Visit", MEDICAL)
    mail.witness.move("Results too", "Archive")
    mail.sync()

    assert sorted(mail.find("in:anywhere")) == ["Offer", "Results too"]


@pytest.mark.parametrize("tool", ["mail_search", "mail_stats", "mail_folders"])
def test_an_account_outside_the_scope_is_neither_listed_nor_reachable(stage, tool):
    mail = stage([VISIT, Letter("Merger", "shared", to=WORK, account=WORK)])
    narrow = mail.home.local(scope=Scope(accounts=("personal",)))

    assert narrow.refusal(tool, account=WORK).startswith("There is no account")
    assert WORK not in json.dumps([narrow.call(tool), narrow.call("status")])
    assert "no message" in narrow.refusal("mail_thread", id=mail.id("Merger"))
