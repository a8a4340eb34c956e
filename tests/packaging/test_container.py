"""What the Dockerfile and the Compose file would run, run without a container engine."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import sysconfig
from pathlib import Path

import pytest
import yaml

from support.home import eventually
from support.http import TOKEN, connected
from support.mail import ME, Letter, password_of, start_server

ROOT = Path(__file__).parents[2]
COMPOSE = yaml.safe_load((ROOT / "compose.yaml").read_text("utf-8"))
BRIDGE, PROTONKIT = COMPOSE["services"]["bridge"], COMPOSE["services"]["protonkit"]
PORT = "8765"


def instructions(keyword):
    """What follows this keyword in the Dockerfile's last stage."""
    stage = (ROOT / "Dockerfile").read_text("utf-8").rpartition("\nFROM ")[2]
    return [line.partition(" ")[2] for line in stage.splitlines() if line.startswith(f"{keyword} ")]


class Container:
    """The container's absolute paths lie under `root`, and its address is on loopback."""

    def __init__(self, root, secrets):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        variables = dict(line.split("=") for line in instructions("ENV")) | PROTONKIT["environment"]
        self.env = {name: f"{root}{path}" for name, path in variables.items()}
        self.env["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.defpath])
        self.env["HOME"] = self.env["PROTONKIT_HOME"]
        self.env["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"  # The image has none.
        Path(self.env["HOME"]).mkdir(mode=0o700)
        (root / "run/secrets").mkdir(parents=True)
        for name in PROTONKIT["secrets"]:
            (root / "run/secrets" / name).write_text(f"{secrets[name]}\n")

    def moved(self, instruction):
        """An instruction's words, with this test's address in place of the image's."""
        return json.loads(instruction.replace(PORT, str(self.port)).replace("0.0.0.0", "127.0.0.1"))

    def start(self, words):
        program, *arguments = map(str, words)
        command = [shutil.which(program, path=self.env["PATH"]), *arguments]
        return subprocess.Popen(command, env=self.env, stdin=subprocess.DEVNULL)


def test_the_image_does_not_run_as_root():
    assert int(instructions("USER")[-1]) > 0
    assert "user" not in PROTONKIT


def test_only_the_mcp_port_is_published_and_only_on_loopback():
    assert PROTONKIT["network_mode"] == "service:bridge"
    assert BRIDGE["ports"] == [f"127.0.0.1:{PORT}:{PORT}"]
    assert "ports" not in PROTONKIT


def test_every_secret_comes_from_a_file():
    assert all(name.endswith("_FILE") for name in PROTONKIT["environment"] if "SECRET" in name)
    assert all(COMPOSE["secrets"][name]["file"] for name in PROTONKIT["secrets"])


@pytest.mark.skipif(os.name != "posix", reason="the container's paths and signals are POSIX")
def test_the_entry_point_sets_up_an_account_turns_healthy_answers_and_saves(tmp_path):
    secrets = {"store-key": "5e" * 32, "http-token": TOKEN, "mail-personal": password_of(ME)}
    container = Container(tmp_path, secrets)
    entry_point, command = (container.moved(*instructions(key)) for key in ("ENTRYPOINT", "CMD"))
    health_check = container.moved(instructions("HEALTHCHECK")[0].removeprefix("CMD "))

    async def ask(tool, arguments):
        async with connected(f"http://127.0.0.1:{container.port}") as client:
            result = await client.call_tool(tool, arguments)
        assert not result.is_error, result.content
        return json.loads(result.content[0].text)

    def call(tool, **arguments):
        return asyncio.run(ask(tool, arguments))

    with start_server(tmp_path / "bridge", [Letter("Lease", "Signed today.")]) as bridge:
        setup = ["setup", "mail", "--name", "personal", "--no-sync", "--address", ME]
        setup += ["--port", bridge.port, "--cert-sha256", bridge.cert_sha256, "--allow", "save"]
        assert container.start([*entry_point, *setup]).wait(60) == 0
        assert container.start(health_check).wait(60) != 0
        with container.start([*entry_point, *command]) as server:
            try:
                eventually(lambda: container.start(health_check).wait(60) == 0, 60)
                (found,) = eventually(lambda: call("mail_search", query="lease")["messages"], 60)
                saved = call("mail_save", id=found["id"])["path"]
                assert Path(saved).is_relative_to(tmp_path / "saved")
            finally:
                server.terminate()
