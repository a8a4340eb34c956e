"""Adding an export as an account."""

import json
import tomllib

from protonkit_mail.setup import set_up
from support.mail import ME, exports
from support.mail.exported import LETTERS, find, ids, use


def test_setup_leads_a_free_plan_to_an_export_and_needs_no_secret(home, tmp_path):
    asked = home.run("setup", "mail", "--plan", "free")
    assert "Export Tool" in asked.stdout and "--path" in asked.stderr
    path = exports.proton_export(tmp_path / ME, LETTERS)
    assert home.run("setup", "mail", "--plan", "free", "--path", path).returncode == 0
    accounts = tomllib.loads(home.paths.config.read_text("utf-8"))["mail"]["accounts"]
    assert accounts == {"export": {"provider": "files", "path": str(path), "address": ME}}
    assert json.loads(home.run("mail", "search", "", "--json").stdout)["total"] == 4
    report = home.run("doctor").stdout
    assert "2026-03-01" in report and "Bridge" not in report
    assert "Bridge" not in home.run("logout", "mail", "--yes").stdout
    assert not list(home.paths.cache.glob("mail-*"))


def test_at_a_terminal_setup_asks_for_the_plan_and_takes_a_dragged_path(home, tmp_path):
    class Person:
        def __init__(self, **answers):
            self.answers, self.asked = answers, []

        def say(self, text):
            pass

        def ask(self, question, flag, default=None):
            self.asked.append(flag)
            return self.answers.get(flag.strip("-"), default)

        def choose(self, question, flag, choices, default=None):
            return self.ask(question, flag, default)

    person = Person(plan="free", path=f"'{exports.maildir(tmp_path / 'My mail', LETTERS)}'")
    set_up(home.context(), person)
    assert person.asked[:3] == ["--provider", "--plan", "--path"]
    home.sync()
    assert len(find(home.local())) == 4


def test_setup_refuses_a_folder_without_mail(home, root):
    root.mkdir()
    (root / "takeout.zip").write_bytes(b"PK\3\4")
    result = home.run("setup", "mail", "--path", root)
    assert result.returncode == 1 and "unpack" in result.stderr
    assert "mail" not in tomllib.loads(home.paths.config.read_text("utf-8"))


def test_setup_of_a_moved_export_keeps_its_account_and_what_it_excludes(home, root, tmp_path):
    before = ids(use(home, exports.eml_tree(root, LETTERS), exclude=["Bills"]))
    (tmp_path / "disk").mkdir()
    moved = root.rename(tmp_path / "disk" / root.name)
    assert home.run("setup", "mail", "--path", moved).returncode == 0
    assert ids(home.local()) == before
