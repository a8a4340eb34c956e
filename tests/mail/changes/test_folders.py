"""Creating, renaming and deleting folders and labels, and what scope keeps out of reach."""

import pytest

from protonkit.plugin import Scope
from support.mail import Letter, State, every_provider

MEDICAL = "Folders/Private/Medical"
LETTERS = [
    Letter("Plain"),
    Letter("Bill", folder="Folders/Bills", labels=["Labels/Tax"]),
    Letter("Diary", folder="Folders/Private"),
    Letter("Results", sender="doctor@clinic.example", folder=MEDICAL),
]


@pytest.fixture
def mail(stage):
    return stage(LETTERS, allow=["organize"], answer="accept", event_delay=600)


def manage(mail, action, name, **more):
    return mail.client.call("mail_manage_folder", action=action, name=name, **more)


def refusal(mail, action, name, **more):
    return mail.client.refusal("mail_manage_folder", action=action, name=name, **more)


def names(mail):
    return {row["name"] for row in mail.client.call("mail_folders")["folders"]}


def test_creating_renaming_and_deleting_show_at_once_and_can_be_undone(mail):
    before = names(mail)
    steps = [
        manage(mail, "create", "Büro & Co"),
        manage(mail, "create", "Due", kind="label"),
        manage(mail, "rename", "private", new_name="Own"),
        manage(mail, "delete", "due"),
    ]
    assert names(mail) - before == {"Folders/Büro & Co", "Folders/Own", "Folders/Own/Medical"}
    assert names(mail) == set(mail.witness.mailboxes())
    assert mail.find("in:Folders/Own/Medical") == ["Results"]
    for step in reversed(steps):
        mail.client.call("mail_undo", operation=step["operation"])
    assert names(mail) == before == set(mail.witness.mailboxes())


def test_undo_follows_a_rename(mail):
    trashed = mail.client.call("mail_organize", ids=[mail.id("Bill")], action="trash")
    manage(mail, "rename", "bills", new_name="Paid")
    manage(mail, "rename", "tax", new_name="VAT")
    mail.client.call("mail_undo", operation=trashed["operation"])
    mail.server.settle()
    assert mail.witness.state("Bill") == State("Bill", ("Folders/Paid",), ("Labels/VAT",))


@pytest.mark.parametrize("name", ["Folders/Bills", "Labels/Tax"])
def test_deleting_one_that_holds_mail_is_a_plan_that_keeps_the_mail(mail, name):
    with mail.unchanged():
        plan = manage(mail, "delete", name)
        assert name in mail.witness.mailboxes()
        result = mail.client.call("mail_apply", plan=plan["plan"])
        assert name not in {*mail.witness.mailboxes(), *names(mail)}
        assert mail.witness.state("Bill").folders
        mail.client.call("mail_undo", operation=result["operation"])


def test_a_folder_stays_if_mail_arrived_after_the_plan(mail):
    plan = manage(mail, "delete", "bills")
    mail.witness.move("Plain", "Folders/Bills")
    assert "not been deleted" in mail.client.call("mail_apply", plan=plan["plan"])["notice"]
    assert mail.witness.state("Plain").folders == ("Folders/Bills",)


def test_wrong_requests_change_no_mailbox(mail):
    before = mail.witness.mailboxes()
    assert "cannot be" in refusal(mail, "rename", "INBOX", new_name="Old")
    assert "cannot be" in refusal(mail, "delete", "Trash")
    assert "beneath" in refusal(mail, "delete", "private")
    assert "beneath" in refusal(mail, "rename", "bills", new_name="Bills/2026")
    assert "label" in refusal(mail, "rename", "bills", new_name="Labels/Bills")
    assert "exists" in refusal(mail, "rename", "bills", new_name="PRIVATE")
    assert "nest" in refusal(mail, "create", "Labels/a/b")
    assert "one line" in refusal(mail, "create", "a\r\nb")
    assert "200" in refusal(mail, "create", "a" * 201)
    assert "exists" in manage(mail, "create", "folders/bills")["notice"]
    assert mail.witness.mailboxes() == before


def test_an_excluded_folder_is_out_of_reach_and_out_of_the_history(mail):
    ids, query = [mail.id("Plain")], f"in:{MEDICAL} OR subject:bill"
    hidden = mail.client.call("mail_organize", ids=[mail.id("Results")], action="star")
    mixed = mail.client.call("mail_plan", query=query, action="unread")
    mail.client.call("mail_apply", plan=mixed["plan"])
    waiting = mail.client.call("mail_plan", query=query, action="archive")
    mail.configure(allow=["organize"], exclude=["Medical"])
    with mail.unchanged():
        mail.client.refusal("mail_apply", plan=waiting["plan"])
        real, unreal = (
            mail.client.refusal("mail_organize", ids=ids, action="move", target=name)
            for name in (MEDICAL, f"{MEDICAL}x")
        )
        assert real == unreal.replace("Medicalx", "Medical")
        mail.client.refusal("mail_undo", operation=hidden["operation"])
        for action, more in (("delete", {}), ("rename", {"new_name": "Open"})):
            assert "Medical" not in refusal(mail, action, "private", **more)
        refusal(mail, "rename", "bills", new_name=f"{MEDICAL}/Bills")
    history = mail.client.attempt("mail_history")
    assert [row["changed"] for row in history.data["operations"]] == [1]
    assert not any(word in history.text for word in ("Medical", "doctor", "Results"))


def test_a_server_limited_to_folders_neither_sees_nor_reaches_the_others(mail):
    ids = [mail.id("Results"), mail.id("Plain")]
    operation = mail.client.call("mail_organize", ids=ids, action="archive")["operation"]
    manage(mail, "create", "Secret")
    mail.client.call("mail_rules", action="create", name="Clinic", query="from:doctor", then="star")
    narrow = mail.home.local(Scope(folders=("INBOX", "Archive")))
    narrow.refusal("mail_organize", ids=[mail.id("Bill")], action="trash")
    narrow.refusal("mail_organize", ids=ids, action="move", target="Folders/Bills")
    narrow.refusal("mail_manage_folder", action="create", name="Mine")
    undone = narrow.attempt("mail_undo", operation=operation)
    assert (undone.data["changed"], undone.data["left_alone"][0]["count"]) == (1, 1)
    seen = undone.text + narrow.attempt("mail_history").text + narrow.attempt("mail_rules").text
    assert not any(word in seen for word in ("Medical", "Secret", "Clinic"))


@every_provider
@pytest.mark.parametrize("action", ["archive", "trash", "spam"])
def test_a_server_limited_to_the_inbox_puts_mail_away_and_can_take_only_that_back(stage, action):
    letters = [Letter("One", labels=["Labels/Tax"]), Letter("Two"), Letter("Theirs")]
    mail = stage(letters, allow=["organize"], event_delay=600)
    before, ids = mail.witness.snapshot(), [mail.id("One"), mail.id("Two")]
    theirs = mail.client.call("mail_organize", ids=[mail.id("Theirs")], action=action)["operation"]
    narrow = mail.home.local(Scope(folders=("INBOX",)))
    operation = narrow.call("mail_organize", ids=ids, action=action)["operation"]
    narrow.refusal("mail_read", id=ids[0])
    narrow.refusal("mail_undo", operation=theirs)
    assert [row["changed"] for row in narrow.call("mail_history")["operations"]] == [2]
    assert narrow.call("mail_undo", operation=operation, query="subject:one")["changed"] == 1
    assert narrow.call("mail_undo", operation=operation)["changed"] == 1
    mail.client.call("mail_undo", operation=theirs)
    mail.server.settle()
    assert mail.witness.snapshot() == before


@pytest.mark.parametrize("change", [{"action": "trash"}, {"action": "unlabel", "target": "Tax"}])
def test_a_server_limited_to_a_label_can_undo_what_took_that_label_off(mail, change):
    narrow = mail.home.local(Scope(folders=("Labels/Tax",)))
    with mail.unchanged():
        operation = narrow.call("mail_organize", ids=[mail.id("Bill")], **change)["operation"]
        assert narrow.call("mail_undo", operation=operation)["changed"] == 1


def test_mail_that_the_user_files_away_is_beyond_a_limited_servers_undo(mail):
    narrow = mail.home.local(Scope(folders=("INBOX",)))
    operation = narrow.call("mail_organize", ids=[mail.id("Plain")], action="archive")["operation"]
    mail.witness.move("Plain", MEDICAL)
    mail.sync()
    assert "no operation" in narrow.refusal("mail_undo", operation=operation, query="plain")
