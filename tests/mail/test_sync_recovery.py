"""Kills, restarts, resyncs, rivals and rot: afterwards the index is whole, with the same ids."""

import random
import time
from datetime import UTC, datetime, timedelta

import pytest

from support.home import eventually
from support.mail import Letter, every_provider

FOLDERS = ("INBOX", "INBOX", "INBOX", "Archive")
FILLER = "Some words that take up room on the line.\r\n" * 50
MANY = 1_100
"""Enough for a sync to use its worker processes."""


def letters(count):
    start = datetime(2025, 1, 1, tzinfo=UTC)
    return [
        Letter(
            f"Entry {number}",
            source=f"From: ana@post.example\r\nSubject: Entry {number}\r\n\r\n{FILLER}".encode(),
            keep_mime=True,
            date=start + timedelta(hours=number),
            folder=FOLDERS[number % len(FOLDERS)],
            labels=["Labels/Tenth"] * (number % 10 == 0),
        )
        for number in range(count)
    ]


def first_page(client):
    return client.call("mail_search", query="in:anywhere")


def assert_whole(mail, count):
    assert mail.find("room", limit=100) == [f"Entry {n}" for n in reversed(range(count))]
    assert len(mail.find("label:tenth", limit=100)) == count // 10
    assert "notice" not in first_page(mail.client)


@every_provider
def test_before_the_first_sync_answers_say_that_they_are_partial(stage):
    mail = stage(letters(10), synced=False)
    for tool in ("mail_search", "mail_folders", "mail_stats"):
        assert "unfinished" in mail.client.call(tool)["notice"]


@every_provider
def test_a_killed_sync_leaves_recent_mail_searchable_and_then_resumes(stage):
    mail = stage(letters(MANY), relayed=True, synced=False)
    mail.relay.stall(after=MANY * len(FILLER) * 3 // 4)
    sync = mail.home.start("sync")
    eventually(lambda: mail.relay.tripped.is_set() and first_page(mail.client)["total"], 60)
    sync.kill()
    sync.wait()
    partial = first_page(mail.client)
    assert "unfinished" in partial["notice"]
    assert f"Entry {MANY - 2}" in [row["subject"] for row in partial["messages"]]
    assert partial["total"] < MANY

    mail.relay.mend()
    before = mail.relay.passed
    mail.sync()
    assert_whole(mail, MANY)
    assert mail.relay.passed - before < MANY * len(FILLER) * 1.25


@every_provider
@pytest.mark.parametrize("after", [2_500, 5_000, 30_000, 60_000])
def test_a_sync_gets_over_a_line_that_drops_once(stage, after):
    mail = stage(letters(30), relayed=True, synced=False)
    mail.relay.cut_once(after)
    mail.sync()
    assert mail.relay.tripped.is_set()
    assert_whole(mail, 30)


@every_provider
def test_a_restart_of_the_server_goes_unnoticed(stage):
    mail = stage(letters(10))
    mail.read("Entry 1", format="headers")
    mail.server.stop()
    mail.server.start()
    assert "Entry 1" in mail.read("Entry 1", format="headers")["body"]
    mail.sync()
    assert_whole(mail, 10)


@every_provider
def test_a_resync_changes_no_result(stage):
    mail = stage(letters(30))
    mail.witness.move("Entry 0", "Archive")
    mail.sync()
    before = mail.rows("in:anywhere")
    mail.server.resync()
    mail.sync()
    assert mail.rows("in:anywhere") == before
    assert_whole(mail, 30)


def test_a_resync_is_over_as_soon_as_mail_in_no_folder_is_back(stage):
    mail = stage([*letters(3), Letter("Loose", folder="All Mail")])
    mail.server.resync()
    mail.sync()
    assert "notice" not in first_page(mail.client)
    assert "Loose" in mail.read("Loose", format="headers")["body"]


def test_a_half_filled_resync_is_not_taken_for_deletion(stage):
    mail = stage(letters(30), engine="standin")
    before = mail.rows("in:anywhere")
    mail.server.resync(refill=False)
    for filled in (None, 0, 10, 10, 29):
        if filled is not None:
            mail.server.model().refill(filled)
        mail.home.sync()
        assert mail.rows("in:anywhere") == before
        assert "rebuilding" in first_page(mail.client)["notice"]
    mail.server.model().refill()
    mail.sync()
    assert mail.rows("in:anywhere") == before
    assert_whole(mail, 30)


@pytest.mark.parametrize("hours", [-1, 8])
def test_a_sleep_or_a_clock_change_does_not_end_the_wait_for_a_resync(stage, monkeypatch, hours):
    mail = stage(letters(30), engine="standin")
    mail.server.resync(refill=False)
    mail.server.model().refill(5)
    mail.home.sync()
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + hours * 3600)
    mail.home.sync()
    assert first_page(mail.client)["total"] == 30


def test_a_first_sync_during_a_resync_does_not_claim_an_empty_account(stage):
    mail = stage(letters(10), engine="standin", synced=False)
    mail.server.resync(refill=False)
    mail.home.run("sync")
    assert first_page(mail.client).get("notice")
    mail.server.model().refill()
    mail.sync()
    assert_whole(mail, 10)


def test_two_servers_and_a_sync_build_one_index(stage):
    mail = stage(letters(300), relayed=True, synced=False)
    servers = [mail.home.serve(), mail.home.serve()]
    assert mail.home.run("sync").returncode == 0
    for mail.client in servers:
        assert_whole(mail, 300)
    assert mail.relay.passed < 2 * 300 * len(FILLER)


def test_a_server_takes_over_the_sync_of_one_that_died(stage):
    mail = stage(letters(30), relayed=True, synced=False)
    mail.relay.stall(after=20_000)
    first = mail.home.serve()
    assert mail.relay.tripped.wait(30)
    mail.client = mail.home.serve()
    first.kill()
    mail.relay.mend()
    eventually(lambda: "notice" not in first_page(mail.client), 60)
    assert_whole(mail, 30)


DAMAGE = {
    "overwritten": lambda data: random.Random(1).randbytes(len(data)),
    "second half overwritten": lambda data: data[: len(data) // 2].ljust(len(data), b"x"),
    "cut short": lambda data: data[: len(data) // 2],
    "emptied": lambda data: b"",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_rebuilt_with_the_same_ids(stage, damage):
    mail = stage(letters(100), synced=False)
    assert mail.home.run("sync").returncode == 0
    before = mail.home.run("mail", "search", "room", "--json").stdout
    index = mail.home.paths.cache / "mail-personal.db"
    for file in index.parent.glob(f"{index.name}*"):
        file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert mail.home.run("sync").returncode == 0
    assert mail.home.run("mail", "search", "room", "--json").stdout == before
    assert_whole(mail, 100)
