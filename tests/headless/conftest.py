"""A download server with signed releases of the stand-in, and a machine to install it on."""

import io
import json
import platform
import re
import shutil
import socket
import subprocess
import sys
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from protonkit_mail.bridge import control
from protonkit_mail.bridge.folder import BridgeFolder
from support.mail import ME, WORK, Letter, password_of, start_server

NEEDED = ("dbus-daemon", "gnome-keyring-daemon", "gpg")
PROTON_PASSWORD = "the-proton-password"


class Signer:
    def __init__(self, folder):
        self._folder = folder
        self.fingerprint, self.stranger = self._new_key("release"), self._new_key("stranger")

    def _new_key(self, name):
        user = f"{name}@example.test"
        self.gpg("--passphrase=", "--quick-generate-key", user, "ed25519", "sign")
        return re.search(r"fpr:+(\w+)", self.gpg("--with-colons", "-k", user).decode())[1]

    def gpg(self, *arguments):
        command = ["gpg", "--homedir", self._folder, "--batch", "--yes", *arguments]
        return subprocess.run(command, capture_output=True, check=True).stdout

    def sign(self, file, key=None):
        self.gpg("-u", key or self.fingerprint, "-o", f"{file}.sig", "--detach-sign", file)


class Downloads(SimpleHTTPRequestHandler):
    def log_request(self, *_):
        self.server.requests.append(self.path)


class Box:
    """One machine, and the site that it downloads from."""

    def __init__(self, home, site, signer, web):
        self.home, self.site, self.signer, self.requests = home, site, signer, web.requests
        self.folder = BridgeFolder.of(home.context())
        self.url, self._world = f"http://127.0.0.1:{web.server_port}", {}
        self.programs = home.root / "bin"
        self.programs.mkdir()
        home.env |= {
            "HOME": str(home.root),
            "XDG_CONFIG_HOME": str(home.root / "config"),
            "PATH": f"{self.programs}:{home.env['PATH']}",
            "NO_PROXY": "127.0.0.1",
        }
        self.add_program("systemctl", "exit 1")
        (site / "key").write_bytes(signer.gpg("--armor", "--export"))
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        passwords = {address: password_of(address) for address in (ME, WORK)}
        self.play(port=self.port, passwords=passwords, proton_password=PROTON_PASSWORD)
        self.publish("3.9.0")

    def play(self, **changes):
        self._world |= changes
        (self.site / "world.json").write_text(json.dumps(self._world))

    def add_program(self, name, script):
        (self.programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.programs / name).chmod(0o700)

    def publish(self, version):
        source = Path(__file__).with_name("standin.py").read_text()
        program = f"#!{sys.executable} -u\n{source}\nmain({str(self.site / 'world.json')!r})\n"
        package = self.site / f"bridge_{version}_linux.tgz"
        with tarfile.open(package, "w:gz") as archive:
            for name, content in (("./bridge-gui", b"Qt"), ("./bridge", program.encode())):
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        files = [
            {"Identifier": "installer", "Url": f"{self.url}/bridge.deb"},
            {"Identifier": "package", "Url": f"{self.url}/{package.name}"},
        ]
        kinds = {"3.1.0": "Stable", "99.0.0": "EarlyAccess", version: "Stable"}
        releases = [
            {"CategoryName": kind, "Version": v, "File": files} for v, kind in kinds.items()
        ]
        (self.site / "version.json").write_text(json.dumps({"Releases": releases}))
        self.signer.sign(package)
        self.signer.sign(self.site / "version.json")

    def attempt(self, *arguments, stdin=""):
        if arguments[0] == "install":
            arguments += ("--feed", f"{self.url}/version.json", "--key", f"{self.url}/key")
            arguments += ("--fingerprint", self.signer.fingerprint)
        return self.home.run("bridge", *arguments, stdin=stdin)

    def run(self, *arguments, stdin=""):
        done = self.attempt(*arguments, stdin=stdin)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def refusal(self, *arguments, stdin=""):
        done = self.attempt(*arguments, stdin=stdin)
        assert done.returncode == 1 and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done.stdout + done.stderr

    def install(self):
        return self.run("install", "--keyring-password", "file")

    def typed_login(self, address=ME):
        return f"login\n{address}\n{PROTON_PASSWORD}\nexit\n"


@pytest.fixture(scope="session")
def signer():
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        pytest.skip("a managed Bridge is for Linux on x86-64")
    if not all(map(shutil.which, NEEDED)):
        pytest.skip(f"needs {', '.join(NEEDED)}")
    with TemporaryDirectory() as folder:  # Short, for the agent's socket.
        yield Signer(folder)
        subprocess.run(["gpgconf", "--homedir", folder, "--kill", "gpg-agent"], check=True)


@pytest.fixture(scope="session")
def imap(tmp_path_factory):
    with start_server(tmp_path_factory.mktemp("imap"), [Letter("Lease", "Signed.")]) as server:
        yield server


@pytest.fixture
def box(home, signer, imap, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Downloads, directory=site)) as web:
        web.requests = []
        threading.Thread(target=web.serve_forever, args=(0.02,), daemon=True).start()
        box = Box(home, site, signer, web)
        box.play(upstream=imap.port, security="STARTTLS")
        yield box
        web.shutdown()
    if box.folder.root.exists():
        control.stop(box.folder)


@pytest.fixture
def installed(box, imap):
    """With an account for Bridge's port, and Bridge not running."""
    box.install()
    accounts = {"personal": imap.account(port=box.port)}
    box.home.configure({"mail": {"accounts": accounts}}, {"mail/personal": password_of(ME)})
    return box
