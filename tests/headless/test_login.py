import os
import select
import socket
import subprocess
import tomllib

import pytest

from protonkit.plugin import Unavailable
from protonkit_mail.bridge import shell
from protonkit_mail.bridge.ports import is_open
from protonkit_mail.bridge.session import Session
from support.home import eventually
from support.mail import ME, WORK, password_of


def accounts(box):
    return tomllib.loads(box.home.paths.config.read_text()).get("mail", {}).get("accounts", {})


def without_secrets(box):
    del box.home.env["PROTONKIT_SECRET_STORE_KEY"]
    box.home.env["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    box.install()


def test_a_login_at_a_terminal_ends_in_answers_for_a_host(box, imap):
    import pty

    without_secrets(box)
    ours, theirs = pty.openpty()
    login = box.home.start("bridge", "login", stdin=theirs, stdout=theirs, stderr=theirs)
    screen = b""
    dialogue = {b"Keep them in": "y\n", b"prompt follows": box.typed_login(), b"A name": "\n"}
    for prompt, answer in dialogue.items():
        while prompt not in screen:
            assert select.select([ours], [], [], 60)[0], screen
            screen += os.read(ours, 4096)
        os.write(ours, answer.encode())

    assert login.wait(60) == 0
    screen += os.read(ours, 65_536)
    assert password_of(ME).encode() not in screen
    (account,) = accounts(box).values()
    assert (account["address"], account["cert_sha256"]) == (ME, imap.cert_sha256)
    box.home.env = {name: box.home.env[name] for name in ("HOME", "PATH", "PROTONKIT_HOME")} | {
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"
    }
    assert box.home.run("sync").returncode == 0
    assert box.home.serve().call("mail_search", query="lease")["total"] == 1


def test_secrets_reach_files_only_by_choice(box):
    without_secrets(box)

    assert "--secrets-in-files" in box.refusal("login", stdin=box.typed_login())
    assert "secrets_dir" not in box.home.paths.config.read_text()


def test_a_locked_account_is_captured_later_without_another_login(box):
    without_secrets(box)
    box.play(locked_for=3)
    flags = ("--secrets-in-files", "--wait", "0")

    assert "--capture-only" in box.refusal("login", *flags, stdin=box.typed_login())
    eventually(lambda: is_open(box.port))
    box.run("login", "--capture-only")
    assert [account["address"] for account in accounts(box).values()] == [ME]


def test_a_second_account_is_chosen_by_address_and_leaves_the_first(box):
    without_secrets(box)
    box.run("login", "--secrets-in-files", stdin=box.typed_login())

    assert "--address" in box.refusal("login", stdin=box.typed_login(WORK))
    box.run("login", "--capture-only", "--address", WORK.upper())
    assert [account["address"] for account in accounts(box).values()] == [ME, WORK]


def test_no_password_goes_to_another_program_on_the_port(box):
    box.install()
    with socket.create_server(("127.0.0.1", box.port)):
        assert "no password was sent" in box.refusal("login", stdin=box.typed_login())
    assert not accounts(box)


def test_nobody_is_asked_to_sign_in_to_an_unencrypted_vault(box):
    box.install()
    box.play(no_keychain=True)

    said = box.refusal("login", stdin=box.typed_login())
    assert "unencrypted vault" in said and "Username" not in said


def test_a_forgotten_login_is_named_and_restart_ends_it(installed):
    login = installed.home.start("bridge", "login", stdin=subprocess.PIPE)
    eventually(lambda: "prompt follows" in installed.home.log.read_text())

    assert "a login is open" in installed.attempt("status").stdout
    assert "is running" in installed.run("restart")
    login.wait(10)


def test_a_command_line_that_stays_silent_is_given_up_on(box, monkeypatch):
    box.install()
    box.folder.program.write_text("#!/bin/sh\nexec sleep 600\n")
    monkeypatch.setattr(shell, "ANSWER_SECONDS", 0.1)

    silence = pytest.raises(Unavailable, match="did not answer")
    with silence, Session.open(box.folder) as session, shell.Shell.open(session):
        pass
