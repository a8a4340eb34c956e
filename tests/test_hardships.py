"""All three services with hostile text, a read-only home, a clock set back and a kill."""

import json
import re
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from protonkit.cli.views import show
from protonkit_drive.demo.cloud import Cloud
from protonkit_drive.demo.files import LEASE, add_household
from support.home import eventually
from support.mail import Letter, exports
from support.read_only import run_read_only

MARKUP = "[red]x[/b]"
HOSTILE = f"{MARKUP} \x1b[2J\x1b]0;title\x07 \x9b2J \u202e needle"
linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc, or drops capabilities")


@pytest.fixture
def everything(home, tmp_path):
    """Each service holds one thing, with hostile text in every field."""
    mail, drive, calendar = tmp_path / "mail", tmp_path / "drive", tmp_path / "a.ics"
    sender = f'"{HOSTILE}" <ana@example.test>'
    files = {f"{HOSTILE}.txt": HOSTILE.encode("utf-8-sig")}
    exports.eml_tree(mail, [Letter(HOSTILE, HOSTILE, sender=sender, files=files)])
    drive.mkdir()
    (drive / "[red]needle.txt").write_text(HOSTILE, "utf-8-sig")
    fields = [f"{name}:{HOSTILE}" for name in ("SUMMARY", "LOCATION", "DESCRIPTION")]
    event = ["BEGIN:VEVENT", "UID:a", "DTSTART:20300101T100000Z", *fields, "END:VEVENT"]
    calendar.write_text("\n".join(["BEGIN:VCALENDAR", *event, "END:VCALENDAR"]), "utf-8")
    home.configure(
        {
            "mail": {"accounts": {"old": {"provider": "files", "path": str(mail)}}},
            "drive": {"folder": str(drive)},
            "calendar": {"calendars": {"old": {"file": str(calendar)}}},
        }
    )
    home.sync()
    return home


def test_senders_text_stays_text_on_every_screen(everything, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    client = everything.local()
    message = {"id": client.call("mail_search")["messages"][0]["id"]}
    screens = {
        "mail_search": {"preview": 100, "find": "needle"},
        "mail_stats": {"by": "subject"},
        **dict.fromkeys(("mail_read", "mail_thread", "mail_attachment"), message),
        "mail_check_sender": message,
        "drive_search": {"query": "x"},
        "drive_read": {"path": "[red]needle.txt"},
        "calendar_events": {"query": "needle"},
        "calendar_event": {"id": client.call("calendar_events", query="x")["events"][0]["id"]},
    }
    for tool, arguments in screens.items():
        show(client.dispatcher.entries[tool].tool, client.dispatcher.call(tool, arguments))
        screen = capsys.readouterr().out
        assert MARKUP in screen, tool
        assert not re.search(r"\x1b(?!\[[\d;]*m)|[\x07\x9b\u202e]", screen), tool


def test_a_clock_set_back_hides_no_new_file_and_invents_no_age(everything, tmp_path, monkeypatch):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() - 7 * 86_400)
    (tmp_path / "drive" / "fresh.txt").write_text("New.")
    client = everything.local()

    assert client.call("drive_search", query="name:fresh")["total"] == 1
    assert client.call("mail_search", query="needle")["total"] == 1
    assert "unknown time" in client.call("calendar_events")["data_age"]


@linux
def test_a_read_only_home_answers_from_the_index_and_says_so(everything, tmp_path, monkeypatch):
    now = time.time
    with monkeypatch.context() as earlier:
        earlier.setattr(time, "time", lambda: now() - 3600)
        everything.sync()
    (tmp_path / "drive" / "fresh.txt").write_text("New.")
    everything.close()  # As if every process had ended.

    for words in ("mail search x", "drive search x", "calendar events x"):
        result = json.loads(run_read_only(everything, f"{words} --json").stdout)
        assert result["total"] == 1
        assert "cannot be updated" in result["notice"]


@linux
@pytest.mark.parametrize("words", ["sync", "allow save"])
def test_a_change_to_a_read_only_home_fails_with_the_cause_once(everything, words):
    done = run_read_only(everything, words)

    assert done.returncode == 1
    assert done.stderr.count("Permission denied") == 1
    assert everything.local().call("mail_search")["total"] == 1


def test_a_missing_key_is_told_once_by_sync_and_by_doctor(everything):
    del everything.env["PROTONKIT_SECRET_STORE_KEY"]

    sync = everything.run("sync")

    assert sync.returncode == 1
    assert sync.stderr.count("is missing") == 1
    assert "Mail (old)" in sync.stderr
    assert everything.run("doctor").stdout.count("Put the original back") == 1


def family_of(pid):
    children = Path(f"/proc/{pid}/task").glob("*/children")
    return [
        member
        for listing in children
        for child in listing.read_text().split()
        for member in (child, *family_of(child))
    ]


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@linux
def test_a_killed_server_leaves_no_process_behind(home, tmp_path):
    (tmp_path / "cloud").mkdir()
    add_household(cloud := Cloud(tmp_path / "cloud"))
    cloud.publish()
    home.configure({"drive": cloud.table})
    server = home.serve()
    server.call("drive_read", path=LEASE)
    # A parser, the Drive CLI, its keeper, and the jobs, which start a moment later.
    family = eventually(lambda: len(found := family_of(server.process.pid)) >= 4 and found)

    server.kill()

    eventually(lambda: not any(map(is_running, family)))
