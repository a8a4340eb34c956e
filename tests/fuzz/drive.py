"""Drive: what is written to the CLI and read from it, paths, and exclusions."""

import json
import os
import shlex
import unicodedata
from types import SimpleNamespace

from fuzz import Target, text
from protonkit.kit.text import clean
from protonkit_drive import paths
from protonkit_drive.catalogue.rows import State, first_id
from protonkit_drive.catalogue.tags import name_and_tags
from protonkit_drive.cli import nodes
from protonkit_drive.cli.repl import PROMPT, Reply, is_prompt, line
from protonkit_drive.cli.session import failure
from protonkit_drive.exclusions import Exclusions
from protonkit_drive.source import Entry, Kind, Place

UID = f"{'v' * 22}~{'n' * 22}"
NODE = {
    "uid": UID,
    "name": {"ok": True, "value": "a/b\ud83d.txt"},
    "type": "file",
    "mediaType": "application/vnd.proton.doc; charset=x",
    "creationTime": "2026-03-01T09:00:00.000Z",
    "ownedBy": {"email": "a@example.test"},
    "activeRevision": {"uid": "r", "claimedSize": 5, "claimedDigests": {"sha1": "ab"}},
}
DEVICE = {"uid": "d", "name": {"ok": False, "error": {}}, "rootFolderUid": UID}
LISTING = f"[\n{json.dumps(NODE)},\n{json.dumps(DEVICE)}\n]\n"
MY_FILES = Entry(paths.MY_FILES, Kind.FOLDER, Place.REMOTE, paths.MY_FILES.encode())
NAMES = ["Privé", "a/b\\", "new\nline%0A", "ǅ\u200dﬁİ\u0345", ".."]


def quoting(data):
    sent = line("list", text(data)).decode()
    assert sent.splitlines() == [sent[:-1]]
    assert shlex.split(sent) == ["filesystem", "list", "-j", "--", text(data)]


def prompt(data):
    """No name ends a reply early, and the real prompt always does."""
    row = json.dumps({"name": text(data)}, ensure_ascii=False).encode()
    assert not any(is_prompt(row[:end]) for end in range(len(row)))
    assert is_prompt(row + PROMPT)


def reply(data):
    """Whatever the CLI prints becomes entries that can be stored, or an error in our words."""
    printed = Reply(text(data), "")
    assert failure(printed).fix
    rows = printed.parsed()
    listing = nodes.listing(MY_FILES, rows if isinstance(rows, list) else list(printed.rows()))
    for entry in listing.entries:
        assert paths.parent_of(entry.path) == MY_FILES.path and entry.name
        assert 0 <= first_id(entry.modified) < 1 << 63
        assert entry.size is None or type(entry.size) is int
        State.before_reading(entry)
        stored = (entry.path, entry.revision, entry.media_type, *name_and_tags(entry))
        "".join(stored).encode()


def path(data):
    """A listed path leads back to its entry, and a typed one has one plain form."""
    listed = paths.join(paths.MY_FILES, paths.shown(os.fsdecode(data) or "a"))
    if len(listed) < paths.MAX_PATH_CHARS:
        assert paths.parse(listed) == listed == clean(listed)
        assert paths.parse(f"{listed}/a") == f"{listed}/a"
    plain = paths.parse(text(data))
    assert paths.parse(plain) == plain


def exclusion(data):
    """A rule hides its name in any letter case and Unicode form."""
    name = text(data).replace("/", "").strip(". \\") or "a"
    context = SimpleNamespace(records=lambda *_: None, paths=SimpleNamespace(config=None))
    exclusions = Exclusions(context, [paths.parse(f"/my-files/{name}")])
    forms = [name, name.lower(), *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))]
    listed = [paths.join(paths.MY_FILES, paths.shown(form)) for form in forms]
    assert not exclusions.visible([Entry(path, Kind.FOLDER, Place.LOCAL) for path in listed])


TARGETS = {
    "quoting": Target(quoting, ['/my-files/"a\\" b']),
    "prompt": Target(prompt, [PROMPT, b'\\"' + PROMPT]),
    "reply": Target(reply, [LISTING, f"{LISTING[:-9]}\nSQLITE_BUSY"]),
    "path": Target(path, [*NAMES, "/Devices/./a\\/b//"]),
    "exclusion": Target(exclusion, NAMES),
}
