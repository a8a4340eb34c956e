"""Each fault has its own words and fix, and what is indexed stays readable through it."""

import json
import os
import random
import signal
import subprocess
import time

import pytest
from imapclient import SocketTimeout

from protonkit.plugin import ProtonkitError
from support.home import COMMAND, eventually
from support.mail import ME, WORK, Letter, password_of

LETTERS = [Letter("Lease", "wanderer"), Letter("Long", "filler " * 10_000), Letter("Other")]
MANY = 1_100
"""Enough for a sync to use its worker processes, and to compact the index."""


def many_letters():
    draw = random.Random(1)
    bodies = ("\r\n".join(["common", draw.randbytes(400).hex(" ", 4)]) for _ in range(MANY))
    return [Letter("Note", source=f"Subject: Note\r\n\r\n{body}".encode()) for body in bodies]


def failed_sync(mail):
    result = mail.home.run("sync")
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert password_of(ME) not in result.stdout + result.stderr
    return " ".join(result.stderr.split())


def findings(mail):
    report = json.loads(mail.home.run("doctor", "--json").stdout)
    return {row["check"]: row for row in report["findings"] if row["service"] == "mail"}


def bridge_down(mail):
    mail.server.stop()


def wrong_password(mail):
    mail.configure(password="not the one")


def changed_certificate(mail):
    mail.configure(cert_sha256="ab" * 32)


def wrong_tls_mode(mail):
    mail.configure(security="ssl")


@pytest.mark.parametrize(
    ("fault", "cause", "fix"),
    [
        (bridge_down, "Nothing answers", "Start Proton Mail Bridge"),
        (wrong_password, "refused the password", "not the Proton one"),
        (changed_certificate, "not the pinned one", "protonkit setup mail"),
        (wrong_tls_mode, "in SSL mode", "protonkit setup mail"),
    ],
)
def test_a_fault_is_explained_by_sync_by_doctor_and_beside_every_answer(stage, fault, cause, fix):
    mail = stage(LETTERS)
    fault(mail)

    error = failed_sync(mail)
    assert cause in error
    assert fix in error

    login = findings(mail)["personal: login"]
    assert (login["level"], cause in login["message"], fix in login["fix"]) == (
        "failed",
        True,
        True,
    )

    page = mail.client.call("mail_search", query="wanderer")
    assert page["total"] == 1
    assert cause in page["notice"]
    assert "wanderer" in mail.read("Lease")["body"]
    assert cause in mail.client.refusal("mail_read", id=mail.id("Lease"), format="headers")


def test_the_notice_goes_when_the_fault_does(stage):
    mail = stage(LETTERS)
    mail.server.stop()
    with pytest.raises(ProtonkitError):
        mail.sync()
    assert "last brought up to date" in mail.client.call("mail_search")["notice"]
    mail.server.start()
    mail.sync()
    assert "notice" not in mail.client.call("mail_search")


@pytest.mark.parametrize("security", ["starttls", "ssl"])
@pytest.mark.parametrize("pin", ["ab" * 32, ""])
def test_a_certificate_that_is_not_pinned_gets_no_password(stage, security, pin):
    mail = stage(LETTERS, account={"cert_sha256": pin}, security=security, trace=True, synced=False)
    with pytest.raises(ProtonkitError, match="no password was sent"):
        mail.sync()
    sent = " ".join(mail.server.commands()).upper()
    assert "LOGIN" not in sent
    assert "AUTHENTICATE" not in sent


def test_a_wrong_password_is_tried_once(stage):
    mail = stage(LETTERS, trace=True, synced=False)
    wrong_password(mail)
    with pytest.raises(ProtonkitError):
        mail.sync()
    assert sum(command.startswith("LOGIN") for command in mail.server.commands()) == 1


def test_a_missing_password_names_the_way_to_set_one(stage):
    mail = stage(LETTERS, synced=False)
    del mail.home.env["PROTONKIT_SECRET_MAIL_PERSONAL"]
    assert "mail/personal" in failed_sync(mail)


def test_a_misspelt_key_is_named_with_the_right_one(stage):
    mail = stage(LETTERS, account={"exlude": ["Spam"]}, synced=False)
    assert all(key in failed_sync(mail) for key in ("exlude", "exclude"))


def test_one_failing_account_does_not_hold_up_another(stage):
    mail = stage([*LETTERS, Letter("Theirs", account=WORK)], synced=False)
    wrong_password(mail)
    assert "personal" in failed_sync(mail)
    page = mail.client.call("mail_search")
    assert [row["subject"] for row in page["messages"]] == ["Theirs"]
    assert page["notice"].startswith("personal:")


def test_a_reply_that_is_cut_is_never_indexed_as_the_whole_message(stage):
    mail = stage([Letter("Long", "filler " * 10_000 + "ending")], relayed=True, synced=False)
    mail.relay.cut(after=40_000)
    with pytest.raises(ProtonkitError):
        mail.sync()
    assert "unfinished" in mail.client.call("mail_search")["notice"]
    mail.relay.mend()
    mail.sync()
    assert mail.find("ending") == ["Long"]


@pytest.mark.parametrize(("after", "cause"), [(0, "did not answer"), (40_000, "stopped answering")])
def test_a_server_that_stalls_is_given_up_on(stage, monkeypatch, after, cause):
    mail = stage(LETTERS, relayed=True, synced=False)
    # The real wait is half a minute.
    monkeypatch.setattr("protonkit_mail.sources.imap.TIMEOUT", SocketTimeout(connect=1, read=1))
    mail.relay.stall(after)
    with pytest.raises(ProtonkitError, match=cause):
        mail.sync()


def test_a_running_server_answers_while_bridge_stalls_and_says_when_it_is_gone(stage):
    mail = stage(LETTERS, relayed=True)
    mail.relay.stall()
    mail.client = mail.home.serve()
    assert mail.relay.tripped.wait(30)
    assert mail.find("wanderer") == ["Lease"]
    mail.server.stop()
    mail.relay.mend()
    assert "Bridge" in eventually(lambda: mail.client.call("mail_search").get("notice"))


def test_a_line_that_drops_under_the_workers_costs_no_mail(stage):
    mail = stage(many_letters(), relayed=True, synced=False)
    mail.relay.cut_once(after=500_000)
    mail.sync()
    assert mail.relay.tripped.is_set()
    assert mail.client.call("mail_search", query="common")["total"] == MANY


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_ctrl_c_does_not_wait_for_workers_whose_server_has_stalled(stage):
    mail = stage(many_letters(), relayed=True, synced=False)
    mail.relay.stall(after=500_000)
    sync = mail.home.start("sync", start_new_session=True)
    assert mail.relay.tripped.wait(60)
    os.killpg(sync.pid, signal.SIGINT)
    assert sync.wait(20) == 130  # The workers would wait half a minute.
    assert "Traceback" not in mail.home.log.read_text()


def sync_with_little_room(mail):
    """No file may grow past 1,000 blocks, which a shell takes for 0.5 or 1 MB."""
    limited = ["sh", "-c", 'ulimit -f 1000 && exec "$@"', "sh", *COMMAND, "sync"]
    sync = subprocess.run(limited, env=mail.home.env, capture_output=True, encoding="utf-8")
    assert "Check that the disk has room" in sync.stderr
    assert sync.returncode == 1
    return mail.client.call("mail_search", query="common")


@pytest.mark.skipif(os.name != "posix", reason="needs ulimit")
def test_a_full_disk_stops_a_sync_and_a_compaction_and_both_resume(stage):
    mail = stage(many_letters(), synced=False)
    assert "unfinished" in sync_with_little_room(mail)["notice"]

    mail.sync(documents=False)
    assert sync_with_little_room(mail)["total"] == MANY

    mail.sync()
    assert len(mail.find("common", limit=100)) == MANY


@pytest.mark.parametrize("days", [-7, 400])
def test_after_the_clock_jumps_answers_admit_their_age_and_mail_still_arrives(
    stage, monkeypatch, days
):
    mail = stage(LETTERS)
    mail.witness.deliver(Letter("Fresh"))
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + days * 86_400)
    assert "last brought up to date" in mail.client.call("mail_search")["notice"]
    mail.sync()
    assert sorted(mail.find()) == ["Fresh", "Lease", "Long", "Other"]


def test_a_message_that_the_server_cannot_produce_hides_no_other(stage):
    mail = stage(LETTERS, engine="standin", synced=False)
    broken = mail.server.model().messages[1]
    broken.readable = False
    mail.sync()
    assert sorted(mail.find()) == ["Lease", "Other"]
    assert "1 message" in mail.client.call("mail_search")["notice"]
    assert findings(mail)["personal: index"]["level"] == "warning"

    broken.readable = True
    mail.sync()
    assert mail.find("filler") == ["Long"]
    assert "notice" not in mail.client.call("mail_search")


def test_placeholders_for_mail_that_bridge_could_not_build_stay_apart(stage):
    mail = stage(LETTERS, engine="standin", synced=False)
    for message in mail.server.model().messages[1:]:
        local_id = message.raw.partition(b"\r\n")[0]
        message.raw = (
            local_id + b"\r\nSubject: Message failed to build\r\n\r\nIt could not be built."
        )
    mail.sync()
    assert sorted(mail.find()) == ["Lease", *["Message failed to build"] * 2]


def test_a_message_nested_beyond_reason_hides_no_other(stage):
    levels = "".join(
        f"Content-Type: multipart/mixed; boundary=b{n}x\r\n\r\n--b{n}x\r\n" for n in range(1_500)
    )
    nested = Letter("Deep", source=f"Subject: Deep\r\n{levels}\r\ncore".encode(), keep_mime=True)
    mail = stage([*LETTERS, nested], engine="standin")
    assert len(mail.find()) == 4


def test_doctor_passes_a_healthy_account_and_warns_of_an_unfinished_index(stage):
    mail = stage(LETTERS, synced=False)
    before = findings(mail)
    assert before["personal: login"]["level"] == "ok"
    assert before["personal: index"]["level"] == "warning"
    assert "protonkit sync" in before["personal: index"]["fix"]
    mail.sync()
    report = mail.home.run("doctor")
    assert report.returncode == 0
    assert "3 messages" in report.stdout
    assert max(map(len, report.stdout.splitlines())) <= 80


def test_the_full_report_tries_the_tools_and_holds_nothing_private(stage):
    report = stage(LETTERS).home.run("doctor", "--full")
    assert report.returncode == 0, report.stdout
    assert "mail_thread" in report.stdout
    assert not any(text in report.stdout for text in (ME, "Lease", "ana@post.example"))
