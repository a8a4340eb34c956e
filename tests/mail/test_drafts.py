"""mail_draft: new drafts, edits, attachments, and what is refused."""

import base64
import json
import re
from datetime import UTC, datetime
from email import message_from_bytes, policy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from protonkit.kit import mime
from protonkit.kit.headers import Address
from protonkit.plugin import Scope
from protonkit_mail.demo.imap.parts import Part
from protonkit_mail.demo.imap.rebuild import stamped
from protonkit_mail.drafts.compose import compose
from protonkit_mail.drafts.draft import Draft, File
from support.mail import ALIAS, ME, WORK, Letter, every_provider
from support.mail.drafting import PICTURE, drafted, files_in, illustrated, people, text_of

ANA = "ana@post.example"
BYTES = bytes(range(256)) * 3
PAGE = '<p>zqold <img src="cid:logo@post.example"></p>'
BROCHURE = Letter("Brochure", source=illustrated("Brochure", PAGE, ME, ANA), folder="Drafts")


def encoded(name, data=BYTES):
    return {"name": name, "base64": base64.b64encode(data).decode()}


@every_provider
def test_a_draft_keeps_names_subject_text_and_file_names_in_any_script(stage):
    mail = stage(allow=["draft"], account={"identities": [f"Zoë Müller <{ALIAS}>"]})
    subject, name = "Grüße 会议 " * 12 + "=?utf-8?q?x?=", "договор " * 20 + "1.pdf"
    result, draft = drafted(
        mail,
        "mail_draft",
        to=['"Müller, Jörg" <Joerg@post.example>, ben@post.example', "BEN@post.example"],
        bcc="cleo@bücher.example",
        subject=subject,
        body="Schöne Grüße \n.\nFrom here\n",
        attachments=[encoded(name)],
    )
    assert people(draft, "To") == ["Joerg@post.example", "ben@post.example"]
    assert draft["To"].addresses[0].display_name == "Müller, Jörg"
    assert people(draft, "Bcc") == ["cleo@xn--bcher-kva.example"]
    assert (people(draft, "From"), result["from"]) == ([ALIAS], f"Zoë Müller <{ALIAS}>")
    assert (result["subject"], text_of(draft)) == (subject, "Schöne Grüße \n.\nFrom here\n")
    assert (draft["Subject"], files_in(draft)) == (subject, {name: BYTES})
    assert [row["id"] for row in mail.rows("in:drafts")] == [result["id"]]


words = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=40)
lines = st.lists(words | st.just("=?utf-8?q?=0D=0ABcc:_x@y.test?="), min_size=1, max_size=4)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(lines.map(" ".join), st.text(st.characters(codec="utf-8", exclude_characters="\r")))
def test_any_text_stays_in_its_own_field(line, text):
    person = Address(line, ANA)
    files = [File(line, "text/plain", text.encode())]
    raw = compose(Draft(person, [person], subject=line, text=text, files=files), datetime.now(UTC))
    message, ours = message_from_bytes(raw, policy=policy.default), mime.parse(raw)
    fields = ["From", "To", "Subject", "Date", "Message-ID", "MIME-Version", "Content-Type"]
    assert (message.keys(), message["Subject"], text_of(message)) == (fields, line, text)
    assert [one.email for one in ours.addresses("To")] == [ANA]
    assert [file.data() for file in ours.attachments] == [text.encode()]
    assert raw.isascii() and max(map(len, raw.split(b"\r\n"))) <= 998


@every_provider
def test_attachments_come_from_a_message_the_save_folder_or_base64(stage):
    mail = stage([Letter("Lease", files={"lease.pdf": BYTES})], allow=["draft"])
    (mail.home.saved / "März.csv").write_bytes(b"a;b\n1;2\r\n")
    sources = [{"id": mail.id("Lease"), "index": 1}, {"path": "März.csv"}, encoded("empty", b"")]
    result, draft = drafted(mail, "mail_draft", attachments=sources)
    assert files_in(draft) == {"lease.pdf": BYTES, "März.csv": b"a;b\n1;2\r\n", "empty": b""}
    assert [file["type"] for file in result["attachments"][:2]] == ["application/pdf", "text/csv"]


def test_bad_input_is_refused_before_the_mailbox_is_touched(stage):
    mail = stage([Letter("Lease", files={"lease.pdf": BYTES})], allow=["draft"], trace=True)
    outside, lease = mail.home.root / "secret.txt", mail.id("Lease")
    outside.write_text("secret")
    (mail.home.saved / "link.txt").symlink_to(outside)
    (mail.home.saved / "half.bin").write_bytes(bytes(12_500_001))
    cases = [
        ("line break", {"subject": "Hi\r\nBcc: x@evil.example"}),
        ("line break", {"cc": [f"{ANA}\nx@evil.example"]}),
        ("line break", {"attachments": [encoded("a\n.pdf")]}),
        ("not an address", {"to": ["Ana"]}),
        ("not an address", {"to": [f"{ANA} ben@post.example"]}),
        ("not an address", {"to": ["ana@post"]}),
        ("identities", {"sender": "ceo@bank.example"}),
        ("500 recipients", {"to": [f"p{number}@post.example" for number in range(501)]}),
        ("50000", {"body": "x" * 50_001}),
        ("2000", {"subject": "x" * 2_001}),
        ("no file", {"attachments": [{"path": "missing.pdf"}]}),
        ("outside", {"attachments": [{"path": str(outside)}]}),
        ("is a link", {"attachments": [{"path": "link.txt"}]}),
        ("25,000,000", {"attachments": [{"path": "half.bin"}] * 2}),
        ("100 attachments", {"attachments": [encoded("a")] * 101}),
        ("one source", {"attachments": [encoded("a") | {"path": "half.bin"}]}),
        ("10000000", {"attachments": [{"name": "a", "base64": "A" * 10_000_004}]}),
        ("one source", {"attachments": [{"id": lease}]}),
        ("not permitted", {"attachments": [{"url": "a"}]}),
        ("no attachment 2", {"attachments": [{"id": lease, "index": 2}]}),
        ("base64", {"attachments": [{"name": "a", "base64": "not base64!"}]}),
        ("media type", {"attachments": [encoded("a") | {"type": "a/b\r\nBcc: x"}]}),
        ("not in Drafts", {"id": lease, "body": "Gone"}),
        ("empty", {}),
    ]
    for cause, arguments in cases:
        assert cause in mail.client.refusal("mail_draft", **arguments)
    assert not [command for command in mail.server.commands() if "APPEND" in command]


@every_provider
def test_an_edit_keeps_what_it_does_not_name_and_trashes_the_old_version(stage):
    mail = stage([BROCHURE], allow=["draft"])
    old = mail.id("Brochure")
    result, draft = drafted(mail, "mail_draft", id=old, subject="Leaflet")
    assert (people(draft, "To"), text_of(draft, "html").strip()) == ([ANA], PAGE)
    assert files_in(draft) == {"logo.png": PICTURE, "terms.pdf": b"%PDF terms"}
    [logo] = [part for part in draft.walk() if part["Content-ID"] == "<logo@post.example>"]
    assert logo.get_content_disposition() == "inline"
    assert mail.witness.state("Brochure").folders == ("Trash",)
    assert [row["id"] for row in mail.rows("in:drafts")] == [result["id"]] != [old]
    assert "latest" in mail.client.refusal("mail_draft", id=old, body="Again")


@every_provider
def test_a_new_body_replaces_the_old_html_and_loses_no_file(stage):
    mail = stage([BROCHURE], allow=["draft"])
    _, draft = drafted(mail, "mail_draft", id=mail.id("Brochure"), body="zqnew", to=[])
    assert (text_of(draft), text_of(draft, "html"), people(draft, "To")) == ("zqnew", None, [])
    assert files_in(draft).keys() == {"logo.png", "terms.pdf"}


@every_provider
def test_new_attachments_replace_the_old_but_not_the_pictures_in_the_text(stage):
    mail = stage([BROCHURE], allow=["draft"])
    result, draft = drafted(mail, "mail_draft", id=mail.id("Brochure"), attachments=[encoded("b")])
    assert files_in(draft) == {"logo.png": PICTURE, "b": BYTES}
    assert "No longer attached: terms.pdf" in result["notice"]


def test_an_edit_builds_on_what_protons_app_has_changed_since_the_last_sync(stage):
    mail = stage(allow=["draft"], engine="standin")
    first = mail.client.call("mail_draft", to=[ANA], subject="Plan", body="ours")
    theirs = Letter(
        "Plan", "typed in the app", sender=ME, to="ben@post.example", files={"a": BYTES}
    )
    with mail.server.lock:
        account = mail.server.model()
        [message] = account.drafts.uids
        message.raw = stamped(Part(theirs.raw()), message.id, message.date)
        account.drafts.remove(message)
        account.drafts.add(message)
    _, draft = drafted(mail, "mail_draft", id=first["id"], subject="Final plan")
    assert (text_of(draft), files_in(draft)) == ("typed in the app\n", {"a": BYTES})
    assert people(draft, "To") == ["ben@post.example"]
    assert len(mail.witness.messages("Drafts")) == 1


def test_a_draft_that_was_discarded_elsewhere_is_not_replaced(stage):
    mail = stage([BROCHURE], allow=["draft"])
    old = mail.id("Brochure")
    mail.witness.move("Brochure", "Trash")
    with mail.unchanged():
        mail.client.refusal("mail_draft", id=old, body="Late")


def test_scope_binds_every_id_and_a_draft_still_saves_outside_it(stage):
    hidden = Letter("Diagnosis", files={"scan.pdf": BYTES}, folder="Folders/Medical")
    mail = stage([Letter("Hello"), hidden, BROCHURE], allow=["draft", "save"])
    client, secret = mail.home.local(Scope(folders=("INBOX",))), mail.id("Diagnosis")
    for tool, arguments in [
        ("mail_draft", {"attachments": [{"id": secret, "index": 1}]}),
        ("mail_draft", {"id": mail.id("Brochure"), "body": "Mine"}),
        *((tool, {"id": secret}) for tool in ("mail_reply", "mail_forward", "mail_save")),
    ]:
        assert "no message with the id" in client.refusal(tool, **arguments)
    assert client.call("mail_save", query="has:attachment")["paths"] == []
    result = client.call("mail_reply", id=mail.id("Hello"), body="Hi")
    assert "cannot read or edit" in result["notice"]
    assert mail.witness.state("Re: Hello").folders == ("Drafts",)


def test_a_draft_saved_to_an_excluded_drafts_folder_stays_unseen(stage):
    mail = stage(allow=["draft"], account={"exclude": ["Drafts"]})
    result, draft = drafted(mail, "mail_draft", subject="Private")
    assert (draft["Subject"], mail.find("in:anywhere")) == ("Private", [])
    assert "cannot read or edit" in result["notice"]


def test_with_several_accounts_the_right_one_is_derived_or_asked_for(stage):
    mail = stage([Letter("Report", to=WORK, account=WORK)], allow=["draft"])
    assert "`account`" in mail.client.refusal("mail_draft", subject="Which")
    results = [
        mail.client.call("mail_draft", subject="By sender", sender=WORK),
        mail.client.call("mail_draft", subject="By name", account="work"),
        mail.client.call("mail_reply", id=mail.id("Report"), body="Read"),
    ]
    assert {(one["account"], one["from"]) for one in results} == {("work", WORK)}
    assert len(mail.server.witness(WORK).messages("Drafts")) == 3
    mail.client.refusal("mail_draft", subject="Mixed", account="personal", sender=WORK)
    mail.client.refusal("mail_draft", id=results[0]["id"], account="personal", body="Moved")
    assert mail.witness.messages("Drafts") == []


def test_a_sender_that_proton_replaces_is_reported(stage):
    mail = stage(allow=["draft"], account={"identities": ["old@gone.example"]}, engine="standin")
    assert f"changed the sender to {ME}" in mail.client.call("mail_draft", subject="Hi")["notice"]


def test_each_tool_needs_its_grant_and_has_a_flat_schema(stage):
    mail, ours = stage(), {"mail_draft", "mail_reply", "mail_forward", "mail_save"}
    assert not ours & mail.client.tools().keys()
    mail.configure(allow=["draft", "save"])
    listed = json.dumps([mail.client.tools()[name] for name in ours])
    assert "$ref" not in listed and "anyOf" not in listed and '"base64"' in listed


def test_the_command_line_attaches_by_path_or_by_json(stage):
    mail = stage(allow=["draft"])
    (mail.home.saved / "a.txt").write_bytes(b"a")
    sources = ["--attachments", "a.txt", "--attachments", json.dumps(encoded("b"))]
    done = mail.home.run("mail", "draft", "--to", ANA, *sources)
    assert ANA in done.stdout, done.stderr
    assert files_in(mail.witness.messages("Drafts")[0]) == {"a.txt": b"a", "b": BYTES}


@pytest.mark.parametrize("provider", ["gmail"])
def test_a_draft_is_saved_and_edited_while_the_first_sync_waits_for_tomorrows_budget(stage):
    old = [Letter(f"n{number}", "word " * 2400, folder="Archive") for number in range(100)]
    mail = stage(old, allow=["draft"], account={"daily_megabytes": 1})
    assert "unfinished" in mail.client.call("mail_search")["notice"]
    first = mail.client.call("mail_draft", subject="First")
    mail.client.call("mail_draft", id=first["id"], subject="Second")
    assert [draft["Subject"] for draft in mail.witness.messages("Drafts")] == ["Second"]


def test_a_draft_on_a_kept_session_takes_three_commands_and_survives_a_dropped_line(stage):
    mail = stage(allow=["draft"], trace=True, relayed=True)
    mail.client.call("mail_draft", subject="First")
    earlier = len(mail.server.commands())
    mail.client.call("mail_draft", subject="Second")
    sent = " ".join(mail.server.commands()[earlier:])
    assert re.findall("NOOP|STATUS|SELECT|LIST|APPEND|FETCH", sent) == ["NOOP", "APPEND", "FETCH"]
    mail.relay.hang_up()
    mail.client.call("mail_draft", subject="Third")
    assert mail.find("in:drafts subject:third") == ["Third"]


def test_a_file_name_with_quotes_comes_back_from_the_server_as_it_was_given(stage):
    # Bridge escapes them within an encoded word, which the standard library misreads.
    mail, names = stage(allow=["draft"]), ['Grüße "neu".pdf', 'a "b".pdf', "ü\\x.pdf"]
    first = mail.client.call("mail_draft", attachments=list(map(encoded, names)))
    second = mail.client.call("mail_draft", id=first["id"], subject="Edited")
    files = mail.client.call("mail_read", id=second["id"])["attachments"]
    assert [file["name"] for file in files] == names


@pytest.mark.parametrize("provider", ["gmail"])
@pytest.mark.parametrize("change", ["another language", "shown in IMAP"])
def test_a_new_draft_finds_a_drafts_folder_that_has_changed_since_the_last_sync(stage, change):
    mail = stage(allow=["draft"])
    account = mail.server.model()
    if change == "another language":
        account.rename_subtree(account.drafts, "[Google Mail]/Brouillons")
    else:
        account.drafts.listed = False
        mail.sync()
        account.drafts.listed = True
    mail.client.call("mail_draft", subject="Lease")
    assert (len(account.drafts.uids), mail.find("in:drafts")) == (1, ["Lease"])


@pytest.mark.parametrize("provider", ["gmail"])
def test_a_draft_that_encodes_to_more_than_its_server_takes_is_refused(stage):
    mail = stage(allow=["draft"])
    (mail.home.saved / "full.bin").write_bytes(bytes(25_000_000))
    # Quoted-printable makes twelve bytes of each of these characters.
    text = {"body": "😀" * 50_000, "html": "😀" * 50_000}
    to = [f"{'😀' * 150} <p{number}@post.example>" for number in range(500)]
    with mail.unchanged():
        refusal = mail.client.refusal(
            "mail_draft", to=to, attachments=[{"path": "full.bin"}], **text
        )
    assert f"{34 << 20:,} bytes" in refusal


def test_a_display_name_is_cut_at_150_characters(stage):
    _, draft = drafted(stage(allow=["draft"]), "mail_draft", to=[f"{'a' * 151} <{ANA}>"])
    assert draft["To"].addresses[0].display_name == "a" * 150
