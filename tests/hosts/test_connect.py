import json
import os
import sys
import tomllib
from pathlib import Path

import pytest

from hosts.person import FILES, connect, file_of, servers
from protonkit.cli import connect as connecting
from protonkit.registration import launch
from support.home import STORE_KEY

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
COMMENTED = """\ufeff// My servers
{
\t"inputs": [], /* none, yet */
\t"servers": {
\t\t"wiki": { "url": "https://wiki.example//mcp", }, // née "docs"
\t\t// "old": {}
\t},
}
""".replace("\n", "\r\n")


@pytest.mark.parametrize("host", FILES)
def test_each_host_gets_an_absolute_command_and_keeps_its_other_servers(home, host):
    key = FILES[host][1]
    other = {"command": "wiki", "env": {"TOKEN": "$WIKI_TOKEN"}}
    as_toml = f'[{key}.wiki]\ncommand = "wiki" # mine\nenv = {{ TOKEN = "$WIKI_TOKEN" }}\n'
    before = as_toml if host == "codex" else json.dumps({key: {"wiki": other}})
    file = file_of(home, host, before)

    connect(home, host, "--read-only", "--folder", "Folders/Süd West")

    ours = servers(home, host)["protonkit"]
    assert Path(ours["command"]).is_absolute()
    assert ours["args"][-4:] == ["serve", "--read-only", "--folder", "Folders/Süd West"]
    assert ours["env"]["PROTONKIT_HOME"] == str(home.path)
    assert Path(f"{file}.protonkit-backup").read_text() == before
    connect(home, host, "--remove")
    assert servers(home, host) == {"wiki": other}


@posix
def test_a_linked_file_with_comments_a_mark_and_crlf_comes_back_as_it_was(home):
    link, real = file_of(home, "vscode", COMMENTED), home.root / "dotfiles.json"
    link.rename(real).chmod(0o644)
    link.symlink_to(real)

    connect(home, "vscode")
    assert set(servers(home, "vscode")) == {"wiki", "protonkit"}
    assert b"\n" not in real.read_bytes().replace(b"\r\n", b"")
    connect(home, "vscode", "--remove")

    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o644
    assert real.read_bytes().decode() == COMMENTED.replace("}, // n", "} // n")


@pytest.mark.parametrize(
    ("host", "content"),
    [
        ("cursor", '{"mcpServers": {"a": }'),
        ("cursor", "[1]"),
        ("cursor", "{,}"),
        ("cursor", '{"mcpServers": ["a"]}'),
        ("cursor", "{}".encode("utf-16")),
        ("cursor", '{"mcpServers": {"protonkit": {"url": "http://nas.example/mcp"}}}'),
        ("cursor", '{"mcpServers": {"protonkit": {"command": "op", "args": ["run", "serve"]}}}'),
        ("claude-desktop", "{} // The host would not read this."),
        ("codex", "[mcp_servers"),
    ],
)
def test_a_file_that_we_do_not_understand_is_named_and_left_alone(home, host, content):
    file = file_of(home, host, content)
    before = file.read_bytes()
    done = home.run("connect", host)
    assert done.returncode == 1
    assert str(file) in done.stderr
    assert (file.read_bytes(), list(file.parent.iterdir())) == (before, [file])


def test_a_dry_run_shows_the_command_and_writes_nothing(home):
    shown = connect(home, "claude-code", "--dry-run", "--read-only", "--allow-reads")
    assert "serve --read-only" in shown
    assert shown.count("Would change") == 2
    assert not list(home.user.iterdir())


def test_connecting_again_keeps_the_owners_additions_and_does_not_widen(home):
    old = {"command": "/old/protonkit", "args": ["serve", "--read-only"], "timeout": 5}
    file_of(home, "gemini", json.dumps({"mcpServers": {"protonkit": old | {"env": {"A": "hush"}}}}))

    assert "hush" not in connect(home, "gemini")

    new = servers(home, "gemini")["protonkit"]
    assert new["command"] != old["command"]
    assert (new["args"][-2:], new["timeout"], new["env"]["A"]) == (old["args"], 5, "hush")


def test_the_way_to_a_secret_is_registered_but_never_its_value(home):
    (home.root / "link").write_text("hush-link")
    bus = f"unix:path={home.root}/bus"
    home.env |= {
        "PROTONKIT_SECRET_CALENDAR_FAMILY_FILE": str(home.root / "link"),
        "PROTONKIT_SECRET_MAIL_FILE": "hush-password",
        "DBUS_SESSION_BUS_ADDRESS": f"{bus},guid=0a1b",
    }
    everything = connect(home, "cursor") + file_of(home, "cursor").read_text()

    registered = servers(home, "cursor")["protonkit"]["env"]
    assert registered["PROTONKIT_SECRET_CALENDAR_FAMILY_FILE"] == str(home.root / "link")
    assert registered["DBUS_SESSION_BUS_ADDRESS"] == bus
    assert "hush" not in everything
    assert STORE_KEY not in everything


def test_allow_rules_cover_only_read_tools_and_leave_with_the_server(home):
    settings = home.user / ".claude" / "settings.json"
    settings.parent.mkdir()
    settings.write_text(json.dumps(mine := {"permissions": {"allow": ["Bash(ls)"]}}))

    connect(home, "claude-code", "--allow-reads")
    allowed = json.loads(settings.read_text())["permissions"]["allow"]
    assert {"Bash(ls)", "mcp__protonkit__mail_search"} < set(allowed)
    assert not [rule for rule in allowed if rule.endswith(("_save", "_draft", "_apply", "*"))]

    connect(home, "claude-code", "--remove")
    assert json.loads(settings.read_text()) == mine


def test_codex_and_gemini_get_allow_rules_in_their_own_form(home):
    for host in ("codex", "gemini"):
        connect(home, host, "--allow-reads")
    policy = home.user / ".gemini" / "policies" / "protonkit.toml"
    modes = servers(home, "codex")["protonkit"]["tools"]
    assert modes["mail_search"] == {"approval_mode": "approve"}
    assert {rule["toolName"] for rule in tomllib.loads(policy.read_text())["rule"]} == set(modes)
    connect(home, "gemini", "--remove")
    assert not tomllib.loads(policy.read_text())


@pytest.mark.parametrize(
    ("prefix", "temporary"),
    [
        (".cache/uv/archive-v0/Zx1", True),
        (".cache/pipx/0a1b", True),
        (".local/share/uv/tools/protonkit", False),
        (".local/share/pipx/venvs/protonkit", False),
    ],
)
def test_the_caches_of_uvx_and_pipx_run_are_told_from_their_installs(
    tmp_path, monkeypatch, prefix, temporary
):
    (tmp_path / prefix).mkdir(parents=True)
    if "pipx" in prefix:
        (tmp_path / prefix / "pipx_metadata.json").touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path / prefix))
    assert launch.is_temporary() is temporary


@pytest.mark.parametrize(
    "words", [["setup", "calendar"], ["setup"], ["calendar"], ["logout"], ["connect"], []]
)
def test_a_secret_typed_as_an_argument_is_not_repeated(home, words):
    done = home.run(*words, "https://calendar.example/feed?key=hush")
    assert done.returncode
    assert "hush" not in done.stdout + done.stderr


OURS = '[mcp_servers.protonkit]\ncommand = "/old/protonkit"\nargs = ["serve"]\n'


@pytest.mark.parametrize(
    "before",
    [
        'mcp_servers.wiki.command = "w" # kept\nmodel = "m"\n',
        'mcp_servers = { wiki = { command = "w" } } # kept\n',
        "[mcp_servers.a]\nx = 1\n[p]\n[mcp_servers.b]\nx = 1\n[q]\n[mcp_servers.a.env]\n# kept",
        f'{OURS}\n# kept\n[mcp_servers.wiki]\ncommand = "w"\n',
        f"{OURS}[p]\nx = 1\n[mcp_servers.protonkit.env]\n# kept\n[z]\n",
    ],
)
def test_toml_in_any_layout_keeps_every_other_setting_and_comment(home, before):
    file, others = file_of(home, "codex", before), tomllib.loads(before)
    others["mcp_servers"].pop("protonkit", None)

    connect(home, "codex", "--allow-reads")
    after = tomllib.loads(file.read_text())
    assert after["mcp_servers"].pop("protonkit").keys() == {"command", "args", "env", "tools"}
    assert after == others

    connect(home, "codex", "--remove")
    assert {"mcp_servers": {}} | tomllib.loads(file.read_text()) == others
    assert "# kept" in file.read_text()


def test_what_the_host_writes_while_a_question_waits_is_kept(home, monkeypatch):
    file = file_of(home, "claude-code", '{"numStartups": 1}')
    monkeypatch.setattr(os, "environ", dict(home.env))

    class Slow:
        def say(self, text):
            pass

        def confirm(self, question, flag, default):
            file.write_text('{"numStartups": 2, "mcpServers": {"wiki": {"command": "w"}}}')
            return False

    connecting.connect("claude-code", home.context(), Slow())
    assert set(servers(home, "claude-code")) == {"wiki", "protonkit"}
    assert json.loads(file.read_text())["numStartups"] == 2
