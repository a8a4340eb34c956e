"""An export that grows, moves, vanishes or is only partly read."""

import os
import random
import shutil
from contextlib import suppress
from dataclasses import replace
from itertools import chain, repeat

import pytest

from protonkit.host.jobs import planned, run_job
from protonkit.plugin import ProtonkitError
from support.mail import Letter, exports
from support.mail.exported import FORMS, LEASE, LETTERS, every_form, find, ids, on, use


@every_form
def test_ids_survive_a_newer_export_in_another_place(home, root, tmp_path, form):
    before = ids(use(home, FORMS[form](root, LETTERS)))
    shutil.rmtree(root)
    refiled = replace(LEASE, folder="Archive", starred=False)
    newer = [Letter("New", date=on(9)), *LETTERS[1:4], refiled]
    client = use(home, FORMS[form](tmp_path / "elsewhere", newer))
    after = ids(client)
    assert after.pop("New") not in before.values()
    del before["Prize"]
    assert after == before
    assert (find(client, "in:archive lease"), find(client, "is:starred")) == (["Lease"], [])
    assert "Subject: Lease" in client.call("mail_read", id=after["Lease"], format="headers")["body"]


@pytest.mark.parametrize("left", ["nothing", "an empty mount point"])
def test_a_vanished_export_is_an_error_and_keeps_the_index(home, root, tmp_path, left):
    client = use(home, exports.maildir(root, LETTERS))
    before = ids(client)
    root.rename(tmp_path / "away")
    if left != "nothing":
        root.mkdir()
    with pytest.raises(ProtonkitError, match="Connect its disk"):
        home.sync()
    assert ids(client) == before
    assert "Connect its disk" in client.call("mail_search")["notice"]
    shutil.rmtree(root, ignore_errors=True)
    (tmp_path / "away").rename(root)
    home.sync()
    assert ids(client) == before
    assert "Connect" not in client.call("mail_search")["notice"]


def test_of_two_proton_exports_the_newer_says_where_mail_is(home, root):
    exports.proton_export(root, LETTERS)
    exports.proton_export(root, [replace(LEASE, folder="Archive")], "20260401_120000")
    client = use(home, root)
    assert (find(client, "in:inbox"), find(client, "in:archive")) == (["Grüße"], ["Lease"])
    assert "2026-04-01" in client.call("mail_search")["notice"]


def test_a_running_process_follows_a_growing_mbox_a_new_file_and_a_new_path(home, root, tmp_path):
    client = use(home, exports.thunderbird(root, [LEASE]))
    context = home.context()
    job = next(job for job in planned(context, documents=False)[0] if job.name == "mail-old")
    run_job(context, job)
    exports.thunderbird(root, [LETTERS[3]])
    run_job(context, job)
    assert find(client) == ["Grüße", "Lease"]
    exports.eml_tree(root, [LETTERS[2]])
    run_job(context, job)
    assert find(client) == ["Grüße", "Bill", "Lease"]
    use(home, exports.eml_tree(tmp_path / "newer", [LEASE]))
    run_job(context, job)
    assert find(client) == ["Lease"]


def test_a_rewritten_mbox_never_gives_the_wrong_message(home, root):
    client = use(home, exports.thunderbird(root, [LEASE, LETTERS[3]]))
    known = ids(client)
    (root / "INBOX").unlink()
    exports.thunderbird(root, [LETTERS[3], LEASE])
    assert "Subject: Lease" in client.call("mail_read", id=known["Lease"], format="headers")["body"]


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_links_are_followed_once_and_a_broken_one_is_counted(home, root, tmp_path):
    exports.eml_tree(root, [LEASE])
    elsewhere = exports.eml_tree(tmp_path / "disk", [LETTERS[2]])
    links = {"Old": elsewhere, "Up": tmp_path, "Alias": root / "INBOX", "Loop": root / "Loop"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    (elsewhere / "Again").symlink_to(elsewhere)
    page = use(home, root).call("mail_search")
    assert [row["folder"] for row in page["messages"]] == ["Old/Home/Bills", "INBOX"]
    assert "1 of its directories or links could not be opened" in page["notice"]
    with pytest.raises(ProtonkitError, match="cannot be read"):
        use(home, root / "Loop")


@pytest.mark.parametrize("form", ["eml", "proton"])
def test_what_is_locked_is_counted_and_the_rest_is_read(home, root, form):
    FORMS[form](root, [LEASE, LETTERS[3]])
    file = next(path for path in root.rglob("*.eml") if b"Subject: Lease" in path.read_bytes())
    file.chmod(0)
    if os.access(file, os.R_OK):
        pytest.skip("this user can read anything")
    (root / "Locked").mkdir(0)
    client = use(home, root)
    (root / "Locked").chmod(0o700)
    assert find(client) == ["Grüße"]
    notice = client.call("mail_search")["notice"]
    assert "1 file in it" in notice and "1 of its directories" in notice
    file.chmod(0o600)
    home.sync()
    assert find(client) == ["Grüße", "Lease"]
    assert "could not" not in client.call("mail_search")["notice"]


def test_a_proton_export_that_was_read_half_copied_ends_up_whole(home, root):
    (folder,) = exports.proton_export(root, [LEASE, LETTERS[2]]).iterdir()
    metadata = {path: path.read_bytes() for path in folder.glob("*.metadata.json")}
    for path in metadata:
        path.unlink()
    client = use(home, root)
    for path, data in metadata.items():
        path.write_bytes(data)
    (folder / f"{exports.proton_id('Bill')}.eml").write_bytes(b"")
    home.sync()
    assert find(client) == ["Bill", "Lease"]


@pytest.mark.parametrize("form", ["takeout", "eml"])
def test_a_first_look_shows_how_far_it_is_and_goes_on_where_it_was_stopped(home, root, form):
    letters = [Letter("", source=b"Subject: %04d\r\n\r\n" % n) for n in range(2100)]
    letters[0] = replace(letters[0], folder="Folders/Early")
    FORMS[form](root, letters)
    home.configure({"mail": {"accounts": {"old": {"provider": "files", "path": str(root)}}}})
    reports = []

    def stop(done, total):
        reports.append((done, round(total, -2)))
        raise KeyboardInterrupt

    for _ in range(2):
        context = home.context()
        job = next(job for job in planned(context, documents=False)[0] if job.name == "mail-old")
        with pytest.raises(KeyboardInterrupt):
            run_job(context, job, stop)
    assert reports == [(1000, 2100), (1000, 1100)]
    home.sync(documents=False)
    client = home.local()
    assert (client.call("mail_search")["total"], find(client, "in:early")) == (2100, ["0000"])


@pytest.mark.parametrize("seed", range(6))
def test_scans_that_are_stopped_amid_edits_miss_nothing_and_show_nothing_excluded(
    home, root, monkeypatch, seed
):
    monkeypatch.setattr("protonkit_mail.sources.files.catalogue.SAVE_EVERY_MESSAGES", 2)
    rng, names = random.Random(seed), ["Inbox", "Old/Inbox", "Old/Work", "Private", "Private/More"]
    files, once_private = {}, set()

    def rewrite(name):
        files[name] = rng.sample(range(90), rng.randint(1, 7))
        once_private.update(held(name) if "Private" in name else ())
        raws = (b"Subject: %d\r\n\r\nText\r\n" % number for number in files[name])
        # The first has no labels, so that the file's own name is a folder.
        labels = chain([""], repeat("X-Gmail-Labels: Inbox\r\n"))
        (path := root / f"{name}.mbox").parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(map(exports.in_mbox, raws, labels)))
        os.utime(path, (moment := rng.randrange(10**9), moment))

    def stop(done, total):
        if rng.random() < 0.5:
            raise KeyboardInterrupt

    def held(*some):
        return {str(number) for name in some for number in files[name]}

    for name in names:
        rewrite(name)
    client = use(home, root, exclude=["Private"])
    for _ in range(4):
        for _ in range(rng.randint(1, 4)):
            for name in rng.sample(names, rng.randint(0, 3)):
                rewrite(name)
            context = home.context()
            job = next(
                one for one in planned(context, documents=False)[0] if one.name == "mail-old"
            )
            with suppress(KeyboardInterrupt):
                run_job(context, job, stop)
        home.sync(documents=False)
        # What has just left an excluded folder may stay hidden for a while.
        public = held(*names[:3])
        assert public - once_private <= ids(client).keys() <= public - held(*names[3:])
