"""A stand-in for Proton's `proton-drive`, with the real one's ways of going wrong.

Run as `standin.py FOLDER [COMMAND...]`. For each command it reads its nodes and its faults from
FOLDER/cloud.json, and adds the command to FOLDER/commands.log. It needs only the standard library.
"""

import base64
import json
import os
import random
import re
import shlex
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

PROMPT = "proton-drive> "
UID = re.compile(r"[\w-]{22}~[\w-]{22}", re.ASCII)
ROOTS = ("my-files", "devices", "shared-by-me", "shared-with-me", "trash", "albums", "photos")
COMPLAINTS = {
    "signed_out": "You need to login first",
    "revoked": "Invalid access token",
    "throttled": "Too many server requests, please try again later",
}
CRASHES = {
    "locked": "SQLiteError: database is locked\n  code: SQLITE_BUSY",
    "no_keyring": "Failed to load session from secrets (keychain): no such service",
}
Node = dict[str, Any]


class Known(Exception):
    """A failure that the real shell survives."""


class StandIn:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._cloud = self._load()
        self._log(["start", str(os.getpid()), *sorted(os.environ)])
        time.sleep(self._cloud["start_seconds"])
        # The login is loaded at the start only.
        self._signed_out = "signed_out" in self._cloud["faults"]

    def shell(self) -> int:
        while True:
            _print(PROMPT)
            # A carriage return ends the line even inside quotes, and a second line is lost.
            typed = b""
            while not re.search(b"[\r\n]", typed):
                if not (more := os.read(0, 1 << 16)):
                    return 2
                typed += more
            try:
                words = shlex.split(re.split("[\r\n]", typed.decode())[0])
            except ValueError:
                _complain("Unclosed quote in command line")
                continue
            if words in (["exit"], ["quit"]):
                return 2
            self.run(words)

    def run(self, words: list[str]) -> int:
        self._cloud = self._load()
        self._log(words)
        arguments = words[words.index("--") + 1 :] if "--" in words else words[3:]
        commands: dict[str, Callable[..., None]] = {
            "list": self._list,
            "info": self._info,
            "download": self._download,
        }
        try:
            if words == ["version"]:
                _print("Proton Drive CLI cli-drive@0.9.0+standin\n")
            elif words[:1] == ["filesystem"] and "-j" in words[2:] and words[1] in commands:
                self._misbehave()
                commands[words[1]](*arguments)
            else:
                raise Known(f"Command not found: {' '.join(words[:2])}")
        except Known as error:
            _complain(str(error))
            return 1
        return 0

    def _misbehave(self) -> None:
        if self._fault("update"):
            _complain("Update recommended: a newer version of the CLI is available")
        if self._signed_out:
            raise Known(COMPLAINTS["signed_out"])
        for fault, words in COMPLAINTS.items():
            if self._fault(fault):
                raise Known(words)
        for fault, words in CRASHES.items():
            if self._fault(fault):
                sys.exit(words)
        if self._fault("hang"):
            time.sleep(600)
        if self._fault("die"):
            _print('[\n{"uid":')
            os._exit(1)

    def _list(self, path: str) -> None:
        if path == "/":
            rows = [{"path": f"/{root}"} for root in ROOTS]
        else:
            rows = [node["json"] for node in self._children(self._folder_at(path))]
        random.shuffle(rows)
        lines = [json.dumps(row, ensure_ascii=False, separators=(",", ":")) for row in rows]
        whole = "[\n" + ",\n".join(lines) + "\n]\n"
        if self._fault("mid_listing"):
            _print("[\n" + ",\n".join(lines[: len(lines) // 2]))
            raise Known("Failed to load some nodes")
        if self._fault("cut"):
            _print(whole[: len(whole) // 2])
            sys.exit(0)
        # As a slow pipe would, so that a name with the prompt in it comes at the end of a read.
        for piece in re.split(f"(?<={PROMPT})", whole):
            _print(piece)
            if piece.endswith(PROMPT):
                time.sleep(0.01)

    def _info(self, path: str) -> None:
        _print(json.dumps(self._find(path)["json"]) + "\n")

    def _download(self, path: str, target: str) -> None:
        summary = {"transferredItems": 0, "transferredBytes": 0, "skippedItems": 0}
        failures = []
        try:
            node = self._find(path)
            if "data" not in node:
                summary["skippedItems"] = 1
            elif node["name"].startswith("..") or self._fault("failed_download"):
                failures.append({"name": node["name"], "error": "escapes destination folder"})
                raise Known("1 item(s) failed to download")
            elif not self._fault("lost_download"):
                file = Path(target, re.sub(r'[\x00-\x1f<>:"|?*\\/]', "_", node["name"]))
                file.parent.mkdir(exist_ok=True)
                size = file.write_bytes(base64.b64decode(node["data"]))
                summary |= {"transferredItems": 1, "transferredBytes": size}
            else:
                summary["transferredItems"] = 1
        finally:
            whole = summary | {"failedItems": len(failures), "failures": failures}
            _print(json.dumps(whole, separators=(",", ":")) + "\n")

    def _folder_at(self, path: str) -> Node:
        if not (node := self._find(path))["folder"]:
            _print("[\n")
            raise Known("Invalid link type. Expected: folder, found: file")
        return node

    def _find(self, path: str) -> Node:
        """Roots match by prefix, and a UID leads anywhere, as in the real one."""
        nodes: dict[str, Node] = self._cloud["nodes"]
        root = next((f"/{name}" for name in ROOTS if path.startswith(f"/{name}")), "")
        if not (node := next((n for n in nodes.values() if n["parent"] == root), None)):
            raise Known(f'Path "{path}" not supported')
        names = [name.replace("\\/", "/") for name in re.split(r"(?<!\\)/", path)[2:] if name]
        for place, name in enumerate(names):
            at_share = place == 0 and root != "/my-files"
            found = [child for child in self._children(node) if child["name"] == name]
            if UID.fullmatch(name) and not at_share:
                found = [nodes[name]] if name in nodes else []
            if not found:
                raise Known("Root node not found" if at_share else f"Node not found: {name}")
            node = found[0]
        return node

    def _children(self, folder: Node) -> list[Node]:
        return [node for node in self._cloud["nodes"].values() if node["parent"] == folder["uid"]]

    def _fault(self, name: str) -> bool:
        """A fault with a number happens that many times, and one without, always."""
        faults = self._cloud["faults"]
        if faults.get(name):
            faults[name] -= 1
            (self._folder / "cloud.json").write_text(json.dumps(self._cloud), "ascii")
            return True
        return name in faults and faults[name] is None

    def _load(self) -> Any:
        return json.loads((self._folder / "cloud.json").read_bytes())

    def _log(self, words: list[str]) -> None:
        with (self._folder / "commands.log").open("a", encoding="ascii") as log:
            print(json.dumps(words), file=log)


def _print(text: str) -> None:
    sys.stdout.buffer.write(text.encode(errors="backslashreplace"))  # As JSON escapes a half pair.
    sys.stdout.buffer.flush()


def _complain(text: str) -> None:
    sys.stderr.buffer.write(f"{text}\n".encode())
    sys.stderr.buffer.flush()


if __name__ == "__main__":
    stand_in = StandIn(Path(sys.argv[1]))
    sys.exit(stand_in.run(sys.argv[2:]) if sys.argv[2:] else stand_in.shell())
