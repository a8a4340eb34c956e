"""Keeping parts of the app's folder out of sight."""

import shutil

import pytest

from protonkit.plugin import ConfigError
from support.drive import found, posix


@posix
def test_hard_links_are_read_while_nothing_is_excluded(home, write, folder):
    (folder / "b.txt").hardlink_to(write("a.txt", "needle"))
    assert home.local().call("drive_read", path="b.txt")["text"] == "needle"


class TestExclude:
    @pytest.fixture
    def client(self, home, folder, write):
        write("Docs/Privé/diary.txt", "secret")
        write("Docs/open.txt", "letter")
        write("Other/x.txt")
        rules = ["/my-files/docs/PRIVE\u0301/"]
        home.configure({"drive": {"folder": str(folder), "exclude": rules}})
        home.sync()
        return home.local()

    def test_it_holds_in_any_case_and_unicode_form(self, client):
        assert found(client, "secret OR diary OR prive") == []
        assert client.call("drive_search", query="secrte")["help"] == "Nothing matches secrte."
        assert "Privé" not in client.refusal("drive_list", path="Docs/Priv")
        assert "There is no" in client.refusal("drive_read", path="Docs/Privé/diary.txt")

    def test_a_file_moved_into_it_is_gone_at_once(self, client, folder):
        (folder / "Docs/open.txt").rename(folder / "Docs/Privé/open.txt")
        assert found(client, "letter") == []

    def test_moving_the_folder_stops_everything_until_the_config_follows(
        self, client, home, folder
    ):
        (folder / "Docs/Privé").rename(folder / "Other/Renamed")

        assert "exclude" in client.refusal("drive_read", path="Other/Renamed/diary.txt")
        with pytest.raises(ConfigError, match="exclude"):
            home.sync()
        assert found(client, "secret OR renamed") == []

    def test_a_moved_folder_is_missed_even_by_a_new_catalogue(self, client, home, folder):
        (folder / "Docs/Privé").rename(folder / "Other/Renamed")
        rules = ["Docs/Privé", "Docs/open.txt"]
        home.configure({"drive": {"folder": str(folder), "exclude": rules}})

        assert "no longer exists" in home.local().refusal("drive_list", path="Other")

    def test_a_folder_may_be_excluded_before_it_is_made(self, home, folder, write):
        write("Taxes 2026/a.txt", "letter")
        home.configure({"drive": {"folder": str(folder), "exclude": ["Taxes 2027", "New/Diary"]}})
        home.sync()
        assert "does not exist" in home.run("doctor", "--json").stdout

        write("Taxes 2027/b.txt", "letter")
        home.sync()
        assert found(home.local(), "letter") == ["Taxes 2026/a.txt"]

        (folder / "Taxes 2027").rename(folder / "Later")
        assert "no longer exists" in home.local().refusal("drive_read", path="Later/b.txt")

    @pytest.mark.parametrize(
        "rule",
        [
            *("Docs/Medicl", "Doc/Medical", "Medical", "Other/Medical", "Docs\\Medical"),
            *("Docs/Medical/*", "*.txt", "~/Proton Drive/Docs/Medical"),
        ],
    )
    def test_a_mistaken_rule_stops_everything(self, home, folder, write, rule):
        write("Docs/Medical/scan.txt", "secret")
        write("Other/x.md")
        home.configure({"drive": {"folder": str(folder), "exclude": [rule]}})

        with pytest.raises(ConfigError, match="exclude"):
            home.sync()
        assert "exclude" in home.local().refusal("drive_read", path="Docs/Medical/scan.txt")

    def test_a_folder_named_like_a_root_can_be_excluded(self, home, folder, write):
        write("Devices/keys.txt")
        home.configure({"drive": {"folder": str(folder), "exclude": ["Devices"]}})
        assert home.local().call("drive_list")["total"] == 0

    @posix
    def test_a_folder_swapped_for_a_link_leads_nowhere(self, client, folder):
        shutil.rmtree(folder / "Other")
        (folder / "Other").symlink_to("Docs/Privé")
        assert "There is no" in client.refusal("drive_read", path="Other/diary.txt")

    @posix
    def test_a_hard_link_into_it_shows_its_own_name_and_nothing_inside(self, client, home, folder):
        (folder / "Other/alias.txt").hardlink_to(folder / "Docs/Privé/diary.txt")
        home.configure({**home.context().config.tables, "allow": ["save"]})
        home.sync()
        client, alias = home.local(), {"path": "Other/alias.txt"}

        assert found(client, "secret OR alias") == ["Other/alias.txt"]
        result = client.call("drive_search", query="secret")
        assert result["total"] == 0 and "hard-linked" in result["notice"]
        assert "hard link" in client.refusal("drive_read", **alias)
        assert "hard link" in client.refusal("drive_save", **alias)
        assert "sha1" not in client.call("drive_info", **alias)
        assert "No hash for 1 file" in client.call("drive_manifest")["notice"]

    @posix
    def test_text_goes_when_a_hard_link_is_made_and_returns_when_it_is_removed(
        self, client, home, folder
    ):
        (link := folder / "Docs/Privé/link.txt").hardlink_to(folder / "Docs/open.txt")
        assert found(client, "letter") == []
        home.sync()
        link.unlink()
        home.sync()
        assert found(client, "letter") == ["Docs/open.txt"]

    def test_a_new_rule_removes_what_was_indexed(self, client, home, folder):
        home.configure({"drive": {"folder": str(folder), "exclude": ["Docs"]}})
        assert found(home.local(), "letter OR open") == []
