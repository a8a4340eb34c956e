"""Entries from the CLI's JSON. Each field is read in every shape that it is known to take."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from protonkit.kit.text import clean
from protonkit_drive import paths
from protonkit_drive.source import Entry, Kind, Listing, Place

_HALF = r"(?:[A-Za-z0-9_-]{22}|[A-Za-z0-9=_-]{88,108})"
_UID = re.compile(f"{_HALF}~{_HALF}")
_KINDS = {"application/vnd.proton.doc": Kind.DOC, "application/vnd.proton.sheet": Kind.SHEET}
_MODIFIED = (
    "activeRevision.claimedModificationTime",
    "folder.claimedModificationTime",
    "modificationTime",
    "lastSyncTime",
    "creationTime",
)


def goes_by_name(name: str) -> bool:
    """Whether the CLI, given this name in a path, looks for exactly this name."""
    return name.isprintable() and not re.search(r"[/\\]|^$", name) and not _UID.fullmatch(name)


def listing(folder: Entry, nodes: Sequence[Any], problem: str = "") -> Listing:
    known = [node for node in nodes if _get(node, str, "uid")]
    if len(known) < len(nodes):
        problem = "The Drive CLI gave rows in a form that this protonkit does not know."
    uses = Counter(map(_name, known))
    return Listing([_entry(folder, node, uses[_name(node)] == 1) for node in known], problem)


def _entry(folder: Entry, node: dict[str, Any], unique: bool) -> Entry:
    uid = _get(node, str, "rootFolderUid") or _get(node, str, "uid")
    name = _name(node)
    if unique and goes_by_name(name):
        address = f"{folder.address.decode()}/{name}"
    elif folder.path in (paths.DEVICES, paths.SHARED):
        address = f"{paths.MY_FILES}/{uid}"  # These roots take no UID, but /my-files takes any.
    else:
        address = f"{folder.address.decode()}/{uid}"
    media_type = (_get(node, str, "mediaType") or "").partition(";")[0].strip().lower()
    is_folder = "rootFolderUid" in node or node.get("type") in ("folder", "album")
    kind = Kind.FOLDER if is_folder else _KINDS.get(media_type, Kind.FILE)
    size = _get(node, int, "activeRevision.claimedSize")
    revision = _get(node, str, "activeRevision.uid") or f"{uid}@{_time(node, 'modificationTime')}"
    return Entry(
        path=paths.join(folder.path, paths.shown(name)),
        kind=kind,
        place=Place.REMOTE,
        address=address.encode(errors="replace"),
        size=size if size is not None and 0 <= size < 1 << 62 else None,
        modified=_time(node, *_MODIFIED),
        revision=clean(revision),
        media_type="" if is_folder or not media_type.isprintable() else media_type,
        details=_details(node, _link(kind, uid)),
    )


def _details(node: dict[str, Any], link: str) -> str:
    details = {
        "created": _time(node, "creationTime"),
        "sha1": _get(node, str, "activeRevision.claimedDigests.sha1"),
        "owner": _get(node, str, "ownedBy.email"),
        "author": _get(node, str, "activeRevision.contentAuthor"),
        "shared_by": _get(node, str, "membership.sharedBy"),
        "shared": _get(node, bool, "isShared"),
        "public_link": _get(node, bool, "isSharedByUrl") or _get(node, bool, "isSharedPublicly"),
        "link": link,
    }
    return json.dumps({field: value for field, value in details.items() if value})


def _name(node: dict[str, Any]) -> str:
    """As in the CLI, a node whose name cannot be decrypted goes by its UID."""
    return str(_get(node, str, "name") or _get(node, str, "rootFolderUid") or node["uid"])


def _get(value: Any, kind: type, fields: str) -> Any:
    """A nested field, out of any `{ok, value}` wrappers, or None unless it is of this kind."""
    for field in fields.split("."):
        value = value.get(field) if isinstance(value, dict) else None
        if isinstance(value, dict) and "ok" in value:
            value = value.get("value") if value["ok"] else None
    return value if type(value) is kind else None


def _time(node: dict[str, Any], *fields: str) -> int:
    for field in fields:
        try:
            return int(datetime.fromisoformat(_get(node, str, field) or "").timestamp())
        except (ValueError, OverflowError, OSError):
            continue
    return 0


def _link(kind: Kind, uid: str) -> str:
    if kind not in _KINDS.values() or not _UID.fullmatch(uid):
        return ""
    app = "doc" if kind == Kind.DOC else "sheet"
    volume, link = uid.split("~")
    return f"https://docs.proton.me/doc?type={app}&mode=open&volumeId={volume}&linkId={link}"
