"""What is particular to Gmail. The tests marked `every_provider` cover the rest."""

import base64
import os
import random
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from protonkit.host.jobs import planned, run_job
from protonkit.plugin import ProtonkitError, Scope
from protonkit_mail.demo.imap.account import Refused
from protonkit_mail.sources.gmail.outline import Outline
from protonkit_mail.sources.imap import Fetched
from support.mail import ME, Letter, State, password_of, pdf

START = datetime(2020, 1, 1, tzinfo=UTC)
PROMOTION = ["X-Category: promotions"]


@pytest.fixture
def provider():
    return "gmail"


def noise(size):
    return random.Random(size).randbytes(size)


def years_of_mail(count=150):
    """About 12 kB each."""
    body = "word " * 2400
    return [
        Letter(f"n{n}", body, date=START + timedelta(n), folder="Archive") for n in range(count)
    ]


def poller(home):
    """Syncs as a server does, with its sessions kept from one time to the next."""
    context = home.context()
    job = next(job for job in planned(context, documents=False)[0] if job.name == "mail-personal")
    return lambda: run_job(context, job)


def hours_later(monkeypatch, hours):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + hours * 3600)


def sent(mail, word):
    return [command for command in mail.server.commands() if word in command]


def test_a_message_in_many_labels_is_one_and_is_downloaded_once(stage):
    letter = Letter("Lease", "word " * 8000, labels=["Labels/Home", "Labels/Büro/2025"])
    mail = stage([letter, Letter("Old", folder="Archive"), Letter("Bin", folder="Trash")])
    assert mail.server.model().bytes_served < 1.5 * len(letter.raw())
    (row,) = mail.rows("lease")
    assert (row["folder"], row["labels"]) == ("INBOX", ["Büro/2025", "Home"])
    assert (mail.find("in:archive"), mail.find("in:trash")) == (["Old"], ["Bin"])


def attached(name, encoded, encoding="base64"):
    head = f"Content-Type: application/pdf; name={name}\r\nContent-Transfer-Encoding: {encoding}"
    return b"--b\r\n%b\r\n\r\n%b\r\n" % (head.encode(), encoded)


def test_text_comes_first_and_attachments_are_listed_as_from_the_whole_message(stage):
    files = {f"Größe {n}.bin": noise(200_000 + n) for n in range(3)}
    files |= {"a.pdf": pdf("zqwater") + b" " * 90_000, "b.txt": b"line\n" * 9000}
    files["inner.eml"] = Letter("Inner", files={"c.bin": noise(30_000)}).raw()
    letter = Letter("Files", "Schöne Grüße", html="<p>Schöne Grüße</p>", files=files)
    mail = stage([letter], synced=False)
    mail.sync(documents=False)
    assert mail.server.model().bytes_served < 20_000
    read = mail.read("Files")
    assert read["body"] == "Schöne Grüße"
    listed = [(file["index"], file["name"], file["size"]) for file in read["attachments"]]
    assert listed == [(n, name, len(data)) for n, (name, data) in enumerate(files.items(), 1)]
    assert mail.find("zqwater") == []
    mail.sync()
    assert mail.find("zqwater") == ["Files"]


def test_attachments_in_odd_encodings_have_their_true_size(stage):
    data = noise(60_001)
    lines = base64.encodebytes(data)
    forms = {
        "unix lines": attached("a", lines),
        "one line": attached("a", base64.b64encode(data)),
        "uneven lines": attached("a", lines.replace(b"\n", b"", 5)),
        "quoted": attached("a", b"=41" * len(data), "quoted-printable"),
    }
    head = b"Subject: %b\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\nHello\r\n"
    mail = stage(
        [
            Letter(name, source=head % name.encode() + part + b"--b--")
            for name, part in forms.items()
        ]
    )
    for name in forms:
        read = mail.read(name)
        assert (read["body"], read["attachments"][0]["size"]) == ("Hello", len(data)), name


def test_a_spent_budget_is_a_notice_that_outlasts_the_process_and_the_index(stage, monkeypatch):
    mail = stage(years_of_mail(), account={"daily_megabytes": 1}, synced=False)
    first = mail.home.run("sync")
    assert first.returncode == 0 and "budget" in first.stdout + first.stderr
    page = mail.client.call("mail_search")
    assert "budget" in page["notice"] and "unfinished" in page["notice"]
    assert mail.find() == [f"n{n}" for n in range(149, 149 - page["total"], -1)]
    assert 60 < page["total"] < 90
    for file in mail.home.paths.cache.glob("mail-*"):
        file.unlink()
    mail.sync()
    assert mail.server.model().bytes_served < 1_150_000
    for _ in range(2):
        hours_later(monkeypatch, 25)
        mail.sync()
    assert len(mail.find()) == 150


def test_new_mail_still_arrives_when_the_budget_is_spent(stage):
    mail = stage(years_of_mail(), account={"daily_megabytes": 1})
    mail.witness.deliver(Letter("Today", date=datetime.now(UTC)))
    mail.sync()
    assert mail.find()[0] == "Today"


def test_the_attachments_job_stops_at_the_budget_and_a_request_goes_on(stage):
    letters = [
        Letter(f"n{n}", files={"a.txt": b"zqtext" + b" " * 6_300_000}, date=START + timedelta(n))
        for n in range(3)
    ]
    mail = stage(letters, account={"daily_megabytes": 10})
    assert mail.find("zqtext") == ["n2"]
    assert "not read yet: 2" in mail.client.call("mail_search", query="zqtext")["notice"]
    assert "zqtext" in mail.client.call("mail_attachment", id=mail.id("n0"), index=1)["text"]


@pytest.mark.parametrize(("sign", "value"), [("throttled", True), ("quota", 0)])
def test_a_sign_to_slow_down_stops_all_syncing_for_a_while(stage, monkeypatch, sign, value):
    mail = stage([Letter("Lease")])
    model, usual = mail.server.model(), getattr(mail.server.model(), sign)
    mail.witness.deliver(Letter("New"))
    setattr(model, sign, value)
    mail.sync()
    commands = len(mail.server.commands())
    setattr(model, sign, usual)
    mail.sync()
    assert len(mail.server.commands()) == commands
    assert "left alone" in mail.client.call("mail_search")["notice"]
    hours_later(monkeypatch, 3)
    mail.sync()
    assert "New" in mail.find()


def test_a_download_refused_as_throttled_is_not_asked_for_again_in_halves(stage):
    mail = stage([Letter(f"n{n}") for n in range(20)], synced=False)

    def before_command():
        if sent(mail, "FETCH"):
            raise Refused("Some messages could not be FETCHed (Failure) [THROTTLED]")
        return ""

    mail.server.model().before_command = before_command
    mail.sync()
    assert len(sent(mail, "FETCH")) == 1
    assert "left alone" in mail.client.call("mail_search")["notice"]


def test_too_many_connections_is_not_taken_for_a_wrong_password(stage, monkeypatch):
    mail = stage([Letter("Lease")], synced=False)
    mail.server.model().max_connections = 0
    mail.sync()
    assert "too many connections" in mail.client.call("mail_search")["notice"]
    mail.server.model().max_connections = 15
    hours_later(monkeypatch, 0.1)
    mail.sync()
    assert mail.find() == ["Lease"]


def test_a_refused_password_is_sent_once(stage):
    mail = stage([Letter("Lease")], account={"password": "a" * 16}, synced=False)
    for _ in range(3):
        with pytest.raises(ProtonkitError, match="app password"):
            mail.sync()
    assert len(sent(mail, "LOGIN")) == 1
    mail.configure()
    mail.sync()
    assert mail.find() == ["Lease"]


def test_a_large_sync_takes_one_connection_and_a_poll_asks_only_for_changes(stage):
    letters = [Letter("", source=b"Subject: n%d\r\n\r\nHello" % n) for n in range(1200)]
    mail = stage([*letters, Letter("Lease"), Letter("Bill")], synced=False)
    poll, model = poller(mail.home), mail.server.model()
    poll()
    assert len(sent(mail, "LOGIN")) == 1
    mail.witness.flag("Lease", unread=True, starred=True)
    mail.witness.deliver(Letter("New"))
    served = model.bytes_served
    poll()
    poll()
    assert model.bytes_served - served < 8_000
    assert (mail.find("is:unread is:starred"), mail.find("new")) == (["Lease"], ["New"])
    mail.witness.move("Bill", "Trash")
    mail.witness.deliver(Letter("Newer"))
    poll()
    assert (mail.find("in:trash"), mail.find("newer")) == (["Bill"], ["Newer"])


def test_gmails_own_operators_go_to_gmail_within_the_scope(stage):
    letters = [
        Letter("Sale", headers=PROMOTION),
        Letter("Old sale", headers=PROMOTION, folder="Archive"),
        Letter("Pills", headers=PROMOTION, labels=["Labels/Medical"]),
        Letter("Lease"),
    ]
    mail = stage(letters, account={"exclude": ["Medical"]})
    assert sorted(mail.find("category:promotions")) == ["Old sale", "Sale"]
    assert mail.find("-category:promotions") == ["Lease"]
    assert sorted(mail.find("category:primary OR subject:old")) == ["Lease", "Old sale"]
    assert mail.find('category:"Grüße \\ (x)"') == []
    narrow = mail.home.local(Scope(folders=("INBOX",)))
    assert narrow.call("mail_stats", query="category:promotions")["total"] == 1


def test_an_unfinished_index_finds_old_mail_by_asking_gmail(stage):
    old = Letter("Deed", "Das Grundstück", date=START - timedelta(9), folder="Archive")
    hidden = replace(old, subject="Scan", labels=["Labels/Medical"])
    account = {"daily_megabytes": 1, "exclude": ["Medical"]}
    mail = stage([old, hidden, *years_of_mail()], account=account)
    assert "Deed" not in mail.find()
    page = mail.client.call("mail_search", query="grundstück before:2020 -is:receipt")
    assert [row["subject"] for row in page["messages"]] == ["Deed"]
    assert "Gmail was asked" in page["notice"]
    assert mail.read("Deed")["body"] == "Das Grundstück"
    mail.server.stop()
    assert "could not be asked" in mail.client.call("mail_search", query="word")["notice"]


@pytest.mark.parametrize("folder", ["INBOX", "Archive", "Sent"])
def test_no_change_sets_deleted_so_no_setting_can_destroy_mail(stage, folder):
    mail = stage([Letter("Lease", folder=folder, labels=['Labels/Bü"ro'])], allow=["organize"])
    mail.server.model().last_expunge = "delete"
    for action in ("archive", "unlabel", "trash", "spam", "star"):
        target = {"target": 'Bü"ro'} if action == "unlabel" else {}
        if (action, folder) in (("archive", "Archive"), ("archive", "Sent")):
            continue
        with mail.unchanged():
            before = mail.witness.state("Lease")
            done = mail.client.call(
                "mail_organize", ids=[mail.id("Lease")], action=action, **target
            )
            assert done["changed"] == 1 and mail.witness.state("Lease") != before
            assert mail.client.call("mail_undo", operation=done["operation"])["changed"] == 1
    assert not sent(mail, "Deleted") and not sent(mail, "EXPUNGE")


def test_labels_are_created_renamed_and_deleted_and_that_is_undone(stage):
    mail = stage([Letter("Bill", labels=["Labels/Tax"])], allow=["organize"], answer="accept")
    manage, before = partial(mail.client.call, "mail_manage_folder"), mail.witness.mailboxes()
    with mail.unchanged():
        steps = [manage(action="create", name="Büro/2026")]
        steps.append(manage(action="rename", name="tax", new_name="VAT"))
        assert mail.witness.state("Bill").labels == ("VAT",)
        plan = manage(action="delete", name="VAT")["plan"]
        steps.append(mail.client.call("mail_apply", plan=plan))
        assert mail.witness.state("Bill") == State("Bill", ("INBOX",))
        for step in reversed(steps):
            mail.client.call("mail_undo", operation=step["operation"])
    assert mail.witness.mailboxes() == before


def test_mail_is_restored_labelled_and_archived_without_a_sync_between(stage):
    mail = stage(
        [Letter("Bin", folder="Trash"), Letter("Bill", labels=["Tax"])], allow=["organize"]
    )
    for action, more in (("restore", {}), ("label", {"target": "Tax"}), ("archive", {})):
        done = mail.client.call("mail_organize", ids=[mail.id("Bin")], action=action, **more)
        assert done["changed"] == 1
    assert mail.witness.state("Bin") == State("Bin", labels=("Tax",))
    for _ in range(2):
        assert mail.find("in:archive label:tax") == ["Bin"]
        mail.sync()


def test_undo_returns_mail_to_the_inbox_though_the_index_had_it_archived(stage):
    mail = stage([Letter("Lease", folder="Archive")], allow=["organize"])
    mail.witness.move("Lease", "INBOX")
    with mail.unchanged():
        done = mail.client.call("mail_organize", ids=[mail.id("Lease")], action="trash")
        mail.client.call("mail_undo", operation=done["operation"])


def test_hidden_all_mail_is_named_with_its_fix(stage):
    mail = stage([Letter("Lease")], hide_all_mail=True, synced=False)
    with pytest.raises(ProtonkitError, match="Show in IMAP"):
        mail.sync()


def test_an_untrusted_certificate_gets_no_password(stage, tmp_path):
    mail = stage([Letter("Lease")], synced=False)
    os.environ["SSL_CERT_FILE"] = str(tmp_path / "none.pem")
    with pytest.raises(ProtonkitError, match="no password was sent"):
        mail.sync()
    assert mail.server.commands() == []


@pytest.mark.parametrize("key", ["host", "port", "security", "cert_sha256"])
def test_the_config_cannot_send_the_password_elsewhere(home, key):
    value = {"port": 1143, "security": "ssl"}.get(key, "mail.example")
    home.configure({"mail": {"accounts": {"g": {"provider": "gmail", "address": ME, key: value}}}})
    with pytest.raises(ProtonkitError, match=key):
        home.sync()


def test_setup_takes_an_app_password_as_google_shows_it_and_no_other(home, mail_server):
    server = mail_server([Letter("Lease")])
    home.env.update(server.environment(server.port))
    flags = ["setup", "mail", "--provider", "gmail", "--address", ME]
    flags += ["--secrets-dir", home.root / "secrets"]
    assert "not sent" in home.run(*flags, stdin="my Google password!\n").stderr
    assert server.commands() == []
    grouped = " ".join(password_of(ME)[at : at + 4] for at in range(0, 16, 4))
    result = home.run(*flags, stdin=f"{grouped}\n")
    assert result.returncode == 0, result.stderr
    assert "Lease" in home.run("mail", "search", "lease").stdout
    assert "Bridge" not in home.run("doctor").stdout
    assert "apppasswords" in home.run("logout", "mail", "--yes").stdout


def test_the_daily_budget_is_at_most_1500_megabytes(home):
    account = {"provider": "gmail", "address": ME, "daily_megabytes": 1_501}
    home.configure({"mail": {"accounts": {"g": account}}})
    with pytest.raises(ProtonkitError, match="daily_megabytes"):
        home.sync()


def test_one_search_of_an_unfinished_index_fetches_120_and_the_next_goes_on(stage):
    deeds = [
        Letter(f"Deed {n}", date=START - timedelta(n + 1), folder="Archive") for n in range(130)
    ]
    mail = stage([*deeds, *years_of_mail(100)], account={"daily_megabytes": 1})
    assert [mail.client.call("mail_search", query="deed")["total"] for _ in "12"] == [120, 130]


@pytest.mark.parametrize("multipart", [b"(%b)", b'(%b (%b) "MIXED")'])
def test_a_structure_without_its_subtype_is_in_doubt(multipart):
    file = b'("APPLICATION" "PDF" NIL NIL NIL "BASE64" 78000)'
    structure = multipart.replace(b"%b", file)
    with pytest.raises(ValueError):
        Outline.of(Fetched(1, b"* 1 FETCH (UID 1 BODYSTRUCTURE %b)" % structure, []))
