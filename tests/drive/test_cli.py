"""Drive through the stand-in CLI, by way of the real keeper and REPL client."""

import hashlib
import shlex
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from protonkit.host.jobs import planned, run_job
from protonkit.plugin import Refused, Unavailable
from protonkit_drive.cli import nodes
from protonkit_drive.cli.keeper import ADDRESS_FILE
from protonkit_drive.cli.repl import line
from protonkit_drive.cli.session import state_folder
from protonkit_drive.demo.files import LEASE
from protonkit_drive.source import Entry
from support.awkward_names import AWKWARD_NAMES, add_awkward_names
from support.home import eventually

tricky = st.lists(st.sampled_from([*"\"\\'\r\n\t /$`\0\u2028\x85", "trash", "é"]) | st.text())
seeded = settings(derandomize=True, max_examples=300, deadline=None, database=None)


def count(cloud, word):
    return sum(word in words[:2] for words in cloud.commands())


def uid_of(cloud, name):
    return next(uid for uid, node in cloud.nodes.items() if node["name"] == name)


def leftovers(home):
    return list((home.paths.cache / "drive-cli/downloads").iterdir())


@seeded
@given(tricky.map("".join))
def test_an_argument_stays_one_argument_on_one_line_or_is_refused(text):
    try:
        sent = line("list", text).decode()
    except Refused:
        assert not text.isprintable()
    else:
        assert sent.splitlines() == [sent[:-1]]
        assert shlex.split(sent) == ["filesystem", "list", "-j", "--", text]


@pytest.mark.parametrize("command", ["trash", "upload", "list -v"])
def test_no_other_command_can_be_written(command):
    with pytest.raises(Refused):
        line(command, "/my-files")


FIELDS = "uid name ok value error type mediaType activeRevision claimedSize modificationTime"
shapes = st.recursive(
    st.none() | st.booleans() | st.integers() | tricky.map("".join),
    lambda inner: st.dictionaries(st.sampled_from(FIELDS.split()), inner),
    max_leaves=8,
)


@settings(seeded, max_examples=100)
@given(st.lists(shapes, max_size=2))
def test_a_row_of_any_shape_is_an_entry_or_a_stated_problem(rows):
    listing = nodes.listing(Entry("/my-files", "folder", "remote", b"/my-files"), rows)
    assert len(listing.entries) == len(rows) or listing.problem
    assert all(entry.path.count("/") == 2 for entry in listing.entries)


@pytest.mark.parametrize("cloud", [{}, {"wrapped": True}], indirect=True, ids=["flat", "wrapped"])
def test_info_reads_both_shapes_of_json(home, cloud):
    info = home.local().call("drive_info", path="/devices/Demo laptop/Ideas.txt")
    assert info["size"] == 24 and info["modified"] == "2026-03-01T10:00:00+01:00"
    assert info["sha1"] == hashlib.sha1(b"Learn to make sourdough.").hexdigest()
    assert count(cloud, "download") == 0


def test_every_awkward_name_lists_and_opens_its_own_file(home, cloud):
    add_awkward_names(cloud, cloud.add(cloud.my_files, "Odd"))
    cloud.publish()
    client = home.local()

    listed = client.rows("drive_list", "files", path="Odd", depth=2)
    files = [file["path"] for file in listed if file["kind"] == "file"]
    files.remove("/my-files/Odd/..dots.txt")
    texts = {client.call("drive_read", path=path)["text"] for path in files}

    assert len(texts) == len(AWKWARD_NAMES)
    assert "could not download" in client.refusal("drive_read", path="Odd/..dots.txt")
    assert "Several names" in client.refusal("drive_read", path="Odd/TWIN.txt")
    assert client.call("drive_read", path="Odd/a\\/b.txt")["text"] == "awkward 0"
    assert client.call("drive_read", path="Odd/café.txt")["text"] == "awkward 5"
    assert leftovers(home) == []


def test_a_revision_that_is_not_text_does_not_stop_a_listing(home, cloud):
    cloud.nodes[uid_of(cloud, "Expenses.csv")]["json"]["activeRevision"]["uid"] = "half \ud83d"
    cloud.publish()
    assert home.local().call("drive_list", path="Taxes")["total"] == 2


def test_shares_with_one_name_are_told_apart(home, cloud):
    cloud.add(cloud.add(cloud.shared, "Walking club"), "Other.txt", b"other")
    cloud.publish()
    listed = home.local().rows("drive_list", "files", path="/shared-with-me", depth=2)
    assert [file["path"] for file in listed if file["kind"] == "file"] == [
        "/shared-with-me/Walking club [2]/Other.txt",
        "/shared-with-me/Walking club/Spring trip.txt",
    ]


def test_one_of_two_shares_with_one_name_can_be_excluded(home, cloud):
    cloud.add(cloud.shared, "Walking club")
    cloud.publish()
    home.configure({"drive": cloud.table | {"exclude": ["/shared-with-me/Walking club [2]"]}})
    assert home.local().call("drive_list", path="/shared-with-me")["total"] == 1


def test_exclude_holds_against_uids_and_prefixed_roots(home, cloud):
    private, diary = uid_of(cloud, "Private"), uid_of(cloud, "Diary.txt")
    cloud.add(uid_of(cloud, "Home"), diary, b"named like the diary's UID", media_type="text/plain")
    cloud.publish()
    home.configure({"drive": cloud.table | {"exclude": ["/my-files/private"]}})
    home.sync()
    client = home.local()

    for path in (
        diary,
        f"{private}/Diary.txt",
        "/my-filesX//Private/Diary.txt",
        "PRIVATE/Diary.txt",
    ):
        assert "There is no" in client.refusal("drive_read", path=path)
    assert client.call("drive_read", path=f"Home/{diary}")["text"].startswith("named like")
    assert not any(word in str(cloud.commands()) for word in ("Private", private, diary))


def test_only_download_folders_and_files_already_read_are_searched_inside(home, cloud):
    home.configure({"drive": cloud.table | {"download": ["/SHARED-with-me"]}})
    home.sync()
    client = home.local()
    before = client.call("drive_search", query="deposit")
    assert (before["total"], count(cloud, "download")) == (1, 1)
    assert "6 cloud-only files" in before["notice"]

    client.call("drive_read", path=LEASE)

    assert client.call("drive_search", query="deposit")["total"] == 2


def test_a_second_page_costs_no_download_even_in_another_process(home, cloud):
    first = home.local().call("drive_read", path=LEASE, max_chars=60)
    second = home.run("drive", "read", LEASE, "--offset", first["next_offset"])
    assert "three months" in second.stdout
    assert (count(cloud, "download"), count(cloud, "start")) == (1, 1)


def test_a_proton_doc_gets_an_explanation_and_its_link(home, cloud):
    client = home.local()
    result = client.call("drive_read", path="Home/Garden plan")
    assert "export" in result["notice"] and result["link"].startswith("https://docs.proton.me/")
    assert result["link"] in client.refusal("drive_save", path="Home/Garden plan")


def test_processes_that_start_together_share_one_repl(home, cloud):
    folders = ("Home", "Taxes", "/devices")
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda path: home.run("drive", "list", path), folders))
    assert [run.returncode for run in runs] == [0, 0, 0]
    assert count(cloud, "start") == 1


def test_a_server_and_its_jobs_share_one_repl(home, cloud):
    server = home.serve()
    assert server.call("drive_list")["total"] == 3
    eventually(lambda: server.call("drive_search", query="ideas")["total"])
    assert count(cloud, "start") == 1


def test_the_repl_stays_while_a_server_lives_and_leaves_with_it(home, cloud):
    address = state_folder(home.context()) / ADDRESS_FILE
    with home:
        server = home.serve()
        eventually(lambda: server.call("drive_search", query="ideas")["total"])
        time.sleep(1)
        assert address.exists()

    eventually(lambda: not address.exists(), seconds=8)


def test_a_server_that_restarts_does_not_walk_proton_again(home, cloud):
    home.sync()
    listings, serving = count(cloud, "list"), replace(home.context(), serving=True)
    for job in planned(serving)[0]:
        run_job(serving, job)
    assert count(cloud, "list") == listings == 8


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("signed_out", "auth login"),
        ("revoked", "auth login"),
        ("no_keyring", "keyring"),
        ("throttled", "limiting requests"),
        ("locked", "locked its cache"),
        ("die", "ended unexpectedly"),
        ("cut", "cut off"),
        ("hang", "no answer in 2 s"),
    ],
)
def test_a_failure_is_an_error_with_its_cause_and_passes_when_it_does(home, cloud, fault, words):
    home.configure({"drive": cloud.table | {"cli_timeout": 2 if fault == "hang" else 30}})
    cloud.publish(**{fault: None})
    assert words in home.local().refusal("drive_list", path="/devices")

    cloud.publish()

    home.configure({"drive": cloud.table})
    assert home.local().call("drive_list", path="/devices")["total"] == 1


@pytest.mark.parametrize("fault", ["locked", "cut", "mid_listing", "update"])
def test_a_passing_glitch_goes_unnoticed(home, cloud, fault):
    cloud.publish(**{fault: 1})
    result = home.local().call("drive_list")
    assert result["total"] == 3 and "notice" not in result


def test_a_partial_listing_says_so_and_removes_nothing(home, cloud):
    cloud.publish(mid_listing=None)
    client = home.local()
    partial = client.call("drive_list")
    assert partial["total"] == 1 and "could not load all" in partial["notice"]
    assert "may be there" in client.refusal("drive_info", path="Nowhere")
    cloud.publish()
    assert client.call("drive_list")["total"] == 3

    cloud.publish(mid_listing=None)
    with pytest.raises(Unavailable, match="could not load all"):
        home.sync()

    assert client.call("drive_list")["total"] == 3


def test_while_throttled_the_catalogue_answers_and_the_walk_stops(home, cloud):
    home.sync()
    listings = count(cloud, "list")
    cloud.publish(throttled=None)
    with pytest.raises(Unavailable, match="limiting"):
        home.sync()
    assert count(cloud, "list") == listings + 1

    for result in (
        home.local().call(tool, path="/devices") for tool in ("drive_list", "drive_search")
    ):
        assert result["files"] and "limiting" in result["notice"]


@pytest.mark.parametrize("fault", ["failed_download", "lost_download"])
def test_a_failed_download_saves_nothing(home, cloud, fault):
    cloud.publish(**{fault: None})
    assert "could not download" in home.local().refusal("drive_save", path=LEASE)
    assert leftovers(home) == list(home.saved.iterdir()) == []


def test_a_download_that_outlasts_the_call_is_stopped(home, cloud):
    home.sync()
    home.configure({"drive": cloud.table | {"cli_timeout": 0.1}})
    cloud.publish(hang=None)
    assert "no answer in 1 s" in home.local().refusal("drive_read", path=LEASE)
    assert leftovers(home) == []


def test_what_a_killed_process_downloaded_goes_at_the_next_start(home, cloud):
    (left := home.paths.cache / "drive-cli/downloads" / ("0" * 16)).mkdir(parents=True)
    (left / "plain.txt").write_text("in clear")
    home.sync()
    assert leftovers(home) == []


def test_the_cli_gets_neither_our_secrets_nor_another_api_host(home, cloud):
    home.env |= {"PROTON_DRIVE_BASE_URL": "api.test", "PROTON_DRIVE_CREDENTIALS_STORE": "pass"}
    home.run("drive", "list")
    variables = {name for name in cloud.commands()[0] if name.startswith("PROTON")}
    assert variables == {"PROTON_DRIVE_CREDENTIALS_STORE", "PROTON_DRIVE_LOG_LEVEL"}


@pytest.mark.skipif(sys.platform == "win32", reason="a running program cannot be changed")
@pytest.mark.parametrize("which", ["original", "copy"])
def test_bytes_that_differ_from_the_pin_never_run(home, cloud, which):
    assert "signed in" in home.run("doctor", "--json").stdout
    copy, marker = home.paths.cache / "drive-cli/program/proton-drive", home.root / "ran"
    (cloud.program if which == "original" else copy).write_text(f"#!/bin/sh\ntouch {marker}\n")

    report = home.run("doctor", "--json").stdout

    assert ("has changed since" if which == "original" else "signed in") in report
    assert not marker.exists()


def test_a_cli_without_a_pin_is_not_run(home, cloud):
    home.configure({"drive": {"cli": str(cloud.program)}})
    assert "setup drive" in home.local().refusal("drive_list")
    assert cloud.commands() == []
