import pytest

from protonkit.plugin import Refused
from protonkit_mail.bridge import release

PACKAGE = "bridge_3.9.0_linux.tgz"


def test_the_newest_stable_release_is_downloaded_only_when_it_is_newer(box):
    assert "Installed Bridge 3.9.0" in box.install()
    password = box.folder.password.read_text()

    assert "up to date" in box.run("install")
    assert box.requests.count(f"/{PACKAGE}") == 1
    box.publish("3.10.0")
    assert "Installed Bridge 3.10.0" in box.run("install")
    assert box.folder.password.read_text() == password
    assert not any(path.stat().st_mode & 0o077 for path in (box.folder.root, box.folder.password))


def test_check_changes_nothing(box):
    before = set(box.home.root.rglob("*"))

    assert "Would install Bridge 3.9.0" in box.run("install", "--check")
    assert set(box.home.root.rglob("*")) == before
    assert f"/{PACKAGE}" not in box.requests


@pytest.mark.parametrize("name", [PACKAGE, "version.json"])
def test_a_changed_download_is_refused(box, name):
    with (box.site / name).open("ab") as file:
        file.write(b" ")

    assert "no good signature" in box.refusal("install", "--keyring-password", "file")
    assert not box.folder.program.exists()


def test_a_download_stops_at_its_limit(box, tmp_path, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setattr(release, "MAX_DOWNLOAD_BYTES", 10)

    with pytest.raises(Refused, match="over 1 GiB"):
        release.Publisher(tmp_path, f"{box.url}/key", box.signer.fingerprint)


def test_a_signature_by_another_key_in_the_key_file_is_refused(box):
    box.signer.sign(box.site / PACKAGE, box.signer.stranger)

    assert "no good signature" in box.refusal("install", "--keyring-password", "file")
    assert not box.folder.program.exists()


def test_a_failed_upgrade_keeps_the_installed_release(box):
    box.install()
    box.publish("3.10.0")
    (box.site / "bridge_3.10.0_linux.tgz.sig").unlink()

    assert "could not be fetched (404)" in box.refusal("install")
    assert box.folder.version == "3.9.0"


def test_the_keyring_password_reaches_a_file_only_by_choice(box):
    assert "--keyring-password" in box.refusal("install")
    assert not box.folder.root.exists()
    assert "bridge install" in box.refusal("start")


def test_a_wrapped_password_unlocks_the_keyring_and_can_be_revealed_and_reverted(box):
    box.add_program("powershell.exe", r"printf '%s\r\n' $(tr a-z n-za-m)")
    box.run("install", "--keyring-password", "dpapi")
    password = box.run("dpapi", "reveal").strip()

    assert "wrapped with DPAPI" in box.run("start")
    files = (path for path in box.folder.root.rglob("*") if path.is_file())
    assert not any(password.encode() in file.read_bytes() for file in files)
    box.run("dpapi", "revert")
    assert box.folder.password.read_text() == password
    assert not box.folder.wrapped_password.exists()
    assert "is running" in box.run("restart")


def test_the_clear_password_stays_if_windows_does_not_give_it_back(box):
    box.install()
    box.add_program("powershell.exe", "echo AAAA")

    assert "Nothing was changed" in box.refusal("dpapi", "wrap")
    assert box.folder.password.exists()
