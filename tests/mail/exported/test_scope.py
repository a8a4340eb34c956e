"""What `exclude` and `--folder` hide of an export."""

from dataclasses import replace

import pytest

from protonkit.plugin import ProtonkitError, Scope
from support.mail import exports
from support.mail.exported import FORMS, LEASE, LETTERS, every_form, find, ids, use


def test_a_copy_in_several_folders_is_one_message_that_any_of_them_can_exclude(home, root):
    copies = [replace(LEASE, folder=name) for name in ("INBOX", "Folders/Legal", "Trash")]
    client = use(home, exports.eml_tree(root, [*copies, *LETTERS[3:]]))
    assert find(client, "lease") == find(client, "in:legal") == ["Lease"]
    assert find(use(home, root, exclude=["Legal"]), "in:anywhere") == ["Prize", "Grüße"]


@every_form
def test_exclude_and_folder_scope_bind_an_export(home, root, form):
    client = use(home, FORMS[form](root, LETTERS), exclude=["Bills"])
    assert "Bill" not in ids(client)
    assert find(home.local(Scope(folders=("INBOX",))), "in:anywhere") == ["Grüße", "Lease"]


def test_an_older_export_cannot_hide_that_an_excluded_folder_was_renamed(home, root):
    use(home, exports.proton_export(root, LETTERS), exclude=["Bills"])
    exports.proton_export(root, LETTERS, "20260401_120000")
    labels = root / "mail_20260401_120000" / "labels.json"
    labels.write_text(labels.read_text("utf-8").replace("Bills", "Paid"), "utf-8")
    with pytest.raises(ProtonkitError, match="exclude"):
        home.sync()


def test_a_proton_export_that_lacks_its_labels_keeps_its_folders_and_exclusions(home, root):
    exports.proton_export(root, LETTERS)
    exports.proton_export(root, LETTERS, "20260401_120000")
    (root / "mail_20260401_120000" / "labels.json").unlink()
    assert find(use(home, root, exclude=["Bills"])) == ["Grüße", "Re: Lease", "Lease"]
    assert find(use(home, root / "mail_20260401_120000"), "in:spam") == ["Prize"]


@pytest.mark.parametrize("form", ["eml", "takeout"])
def test_a_folder_that_holds_only_folders_can_be_excluded(home, root, form):
    namesake = replace(LETTERS[3], folder="Folders/Old/Home")
    client = use(home, FORMS[form](root, [*LETTERS[:3], namesake]), exclude=["Home"])
    assert "Bill" not in ids(client)


@pytest.mark.parametrize(("folder", "name"), [("Folders/Legal/Trash", "legal"), ("Junk", "spam")])
def test_an_excluded_copy_in_trash_or_spam_hides_its_twin(home, root, folder, name):
    exports.eml_tree(root, [LEASE, replace(LEASE, folder=folder), LETTERS[3]])
    assert find(use(home, root)) == ["Grüße", "Lease"]
    assert find(use(home, root, exclude=[name]), "in:anywhere") == ["Grüße"]


@pytest.mark.parametrize("name", ["Private.mbox", "Private/Gmail.mbox"])
def test_an_excluded_mbox_hides_its_mail_wherever_labels_file_it(home, root, name):
    exports.eml_tree(root, [LETTERS[3]])
    (root / name).parent.mkdir(exist_ok=True)
    labelled = exports.in_mbox(LEASE.raw(), "X-Gmail-Labels: Inbox,Opened\r\n")
    (root / name).write_bytes(labelled + exports.in_mbox(LETTERS[2].raw()))
    assert list(ids(use(home, root, exclude=["Private"]))) == ["Grüße"]
    assert find(use(home, root), "in:inbox") == ["Grüße", "Lease"]
    assert list(ids(use(home, root, exclude=["private"]))) == ["Grüße"]


def test_an_excluded_directory_hides_a_proton_export_within_it(home, root):
    exports.eml_tree(root, [LETTERS[3], replace(LETTERS[2], folder="Folders/Work")])
    exports.proton_export(root / "Work", [LEASE])
    exports.eml_tree(root, [replace(LETTERS[4], folder="Folders/Workshop")])
    assert list(ids(use(home, root, exclude=["Work"]))) == ["Prize", "Grüße"]
