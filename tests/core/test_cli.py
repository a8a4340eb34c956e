"""The commands, as a person runs them."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from core.terminal import converse
from support.client import StdioClient
from support.home import COMMAND


def findings(done):
    return {(f["service"], f["check"]): f for f in json.loads(done.stdout)["findings"]}


def test_a_tool_prints_a_table_or_what_the_model_gets(shared_home):
    table = shared_home.run("notes", "search", "ent", "--tags", "a", "--tags", "b").stdout
    assert re.search(r"id +title +tags *\n +0 +rent +a, b *\n +1 +dentist", table)
    as_json = shared_home.run("notes", "search", "--query", "ent", "--limit", "1", "--json").stdout
    assert as_json.strip() == shared_home.serve().attempt("notes_search", query="ent", limit=1).text


def test_a_query_takes_several_words_and_minus_signs_but_no_misspelt_flag(shared_home):
    done = shared_home.run("notes", "search", "rent", "-has:x", "--json")
    assert json.loads(done.stdout)["asked"] == "rent -has:x"
    assert (
        "Did you mean '--limit'?" in shared_home.run("notes", "search", "a", "--limt", "3").stderr
    )


def test_usage_shows_which_arguments_are_required(shared_home):
    assert "[OPTIONS] HOST\n" in shared_home.run("connect", "--help").stdout
    assert "[OPTIONS] [SERVICE]\n" in shared_home.run("logout", "--help").stdout


def test_an_error_breaks_between_words_on_a_terminal_and_nowhere_in_a_pipe(shared_home):
    _, screen = converse(shared_home, ["connect"], [])
    (piped,) = shared_home.run("connect").stderr.splitlines()
    assert max(map(len, screen.splitlines())) <= 80 < len(piped)
    assert screen.split() == piped.split()


def test_other_peoples_text_is_neither_markup_nor_escape_codes(shared_home):
    _, screen = converse(shared_home, ["notes", "odd", "hostile"], [])
    assert "[bold red]x[/] [2J]0;title Jrg :smile:" in screen
    assert not re.search(r"\x1b(?!\[[\d;]*m)|\x07|\u202e", screen)


def test_a_missing_argument_is_named_with_its_choices(shared_home):
    assert "One of: save, draft, organize, delete." in shared_home.run("allow").stderr


def test_a_tool_imports_neither_mcp_nor_another_plugin(home):
    home.set_up().install("other", "print('| other')")
    home.env["PYTHONPROFILEIMPORTTIME"] = "1"
    done = home.run("notes", "search")
    assert done.returncode == 0
    assert not re.search(r"\| +(mcp|other)\b", done.stderr)


def test_a_plugins_command_gets_its_flags_from_its_types(shared_home):
    assert re.search(r"desk +Greet", shared_home.run("--help").stdout)
    done = shared_home.run("desk", "greet", "Bo", "--times", "2", "--loud")
    assert done.stdout == "HELLO Bo from ana;" * 2 + "\n"
    assert "valid integer" in shared_home.run("desk", "greet", "Bo", "--times", "x").stderr


def test_a_closed_pipe_and_a_full_disk_give_no_traceback(shared_home):
    def complaint(stdout):
        command = [*COMMAND, "notes", "odd", "many", "--json"]
        done = subprocess.run(command, env=shared_home.env, stdout=stdout, stderr=subprocess.PIPE)
        assert done.returncode == 1
        return done.stderr.decode().replace("Noise at import.", "").strip()

    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as closed, Path("/dev/full").open("wb") as full:
        assert complaint(closed) == ""
        assert re.fullmatch("Error: .*No space left.*", complaint(full))


def test_a_home_that_cannot_be_written_is_named_by_doctor(home):
    home.set_up(jobs=["index"]).paths.data.write_text("A file where a folder should be.")
    assert "`protonkit doctor`" in home.run("sync").stderr
    assert (
        str(home.paths.data)
        in findings(home.run("doctor", "--json"))["protonkit", "Files"]["message"]
    )


def test_setup_without_a_keyring_stops_and_offers_the_other_ways(home):
    home.forget_environment_secrets()
    done = home.run("setup", "notes", "--owner", "ana", stdin="hunter2\n")
    assert done.returncode == 1
    assert "--secrets-dir" in done.stderr
    assert [file.name for file in home.path.iterdir()] == ["config.toml"]


def test_setup_by_flags_then_logout_leave_nothing_even_when_the_key_is_lost(home):
    home.forget_environment_secrets()
    secrets = home.root / "secrets"
    assert "Pass --owner." in home.run("setup", "notes", "--secrets-dir", secrets).stderr

    done = home.run("setup", "notes", "--owner", "ana", "--allow", "save", stdin="hunter2\r\n")

    assert done.returncode == 0, done.stderr
    assert (secrets / "notes/main").read_text() == "hunter2"
    assert home.context().config.settings.allow == ("save",)
    assert home.runs()

    (secrets / "store-key").unlink()
    assert "key to the stored data is missing" in home.run("setup", "notes").stderr
    assert "Pass --yes." in home.run("logout").stderr
    assert "Revoke the password too." in home.run("logout", "--yes").stdout
    assert not [*home.path.rglob("*.db*"), *home.path.rglob("*.fingerprint")]
    assert not (secrets / "notes/main").exists()


def test_choosing_another_secrets_folder_moves_the_secrets_along(home):
    home.forget_environment_secrets()
    old, new = home.root / "old", home.root / "new"
    home.run("setup", "notes", "--owner", "ana", "--secrets-dir", old, stdin="hunter2")
    assert home.run("setup", "--secrets-dir", new).returncode == 0
    assert len(home.runs()) == 2
    assert not [file for file in old.rglob("*") if file.is_file()]


def test_setup_at_a_terminal_asks_hides_the_password_and_syncs(home):
    answers = [("Whose notes?", "ana"), ("Password", "hunter2"), ("save ", "n"), ("move, ", "y")]
    code, screen = converse(home, ["setup", "notes", "--secrets-dir", home.root / "s"], answers)
    assert code == 0, screen
    assert "hunter2" not in screen
    assert "Notes index: 3 done" in screen
    assert home.context().config.settings.allow == ("organize",)


def test_doctor_gives_a_fix_for_a_failure_within_80_columns(home):
    home.set_up().sync()
    assert home.run("doctor").returncode == 0
    del home.env["PROTONKIT_SECRET_NOTES_MAIN"]
    done = home.run("doctor")
    assert done.returncode == 1
    assert re.search(
        r"\nnotes\n +✗ Login .*not stored.*\n +→ Run `protonkit setup notes`", done.stdout
    )
    assert max(map(len, done.stdout.splitlines())) <= 80


def test_full_doctor_calls_the_read_tools_and_prints_nothing_private(shared_home):
    done = shared_home.run("doctor", "--full", "--json")
    found = findings(done)
    assert "2 rows" in found["notes", "notes_search"]["message"]
    assert found["notes", "notes_read"]["level"] == "ok"
    assert found["notes", "notes_odd"]["level"] == "warning"
    assert not re.search(r"\bana\b|\brent\b|zqprivate|config.toml", done.stdout)


def test_a_demo_has_its_own_home_and_removes_it(home):
    home.paths.config.write_text("= never read")
    done = home.run("--demo", "notes", "search", "--json")
    folder = json.loads(done.stdout)["notes"][0]["title"].removeprefix("Kept in ")
    assert not Path(folder).exists()
    assert list(home.path.iterdir()) == [home.paths.config]


def test_the_tour_shows_each_stop_with_its_command(home):
    done = home.run("demo")
    assert done.returncode == 0, done.stderr
    assert "$ protonkit --demo notes search --limit 1" in done.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_a_demo_server_has_every_grant_and_cleans_up_when_terminated(home):
    with StdioClient([*COMMAND, "--demo", "serve"], home.env, home.log) as server:
        assert "notes_burn" in server.tools()
        folder = Path(server.call("notes_search")["notes"][0]["title"].removeprefix("Kept in "))
        assert folder.exists()
        server.process.terminate()
        server.process.wait(20)
    assert not folder.exists()
    assert "Traceback" not in home.log.read_text()
