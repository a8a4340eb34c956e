"""`serve --http`."""

import asyncio
import json
import socket

import httpx2
import pytest
from mcp import types

from core.notes_home import NotesHome
from support.client import MODERN
from support.http import BEARER, TOKEN, connected, serve_http

HELLO = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "t", "version": "1"},
}
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
}
OPENINGS = {
    "handshake": ("initialize", HELLO, {}),
    "modern": (
        "tools/list",
        {"_meta": ENVELOPE},
        {"MCP-Protocol-Version": MODERN, "Mcp-Method": "tools/list"},
    ),
}


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with NotesHome(tmp_path_factory.mktemp("http")) as home:
        flags = ("--allow-host", "nas.test", "--allow-origin", "https://app.test/")
        yield serve_http(home.set_up(allow=["organize"]), *flags)
        assert TOKEN not in home.log.read_text()


def status_of(address, era, headers, padding=0):
    method, params, own = OPENINGS[era]
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    kinds = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    return httpx2.post(
        f"{address}/mcp",
        content=body + " " * padding,
        headers=kinds | own | headers,
        trust_env=False,
    ).status_code


@pytest.mark.parametrize("era", OPENINGS)
@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (BEARER, 200),
        (BEARER | {"Host": "nas.test:8765", "Origin": "https://app.test"}, 200),
        ({}, 401),
        ({"Authorization": "Bearer"}, 401),
        ({"Authorization": f"Bearer {TOKEN}x"}, 401),
        (BEARER | {"Host": "other.test"}, 421),
        (BEARER | {"Origin": "https://other.test"}, 403),
        (BEARER | {"Origin": "http://localhost:3000"}, 403),
    ],
)
def test_a_request_needs_the_token_and_a_known_host_and_origin(address, era, headers, status):
    assert status_of(address, era, headers) == status


@pytest.mark.parametrize("era", OPENINGS)
def test_an_oversized_request_is_refused(address, era):
    assert status_of(address, era, BEARER, padding=16 << 20) == 413


def test_clients_that_hang_up_halfway_do_not_hold_up_the_next(address):
    start = f"POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
    start += "Content-Type: application/json\r\nContent-Length: 500\r\n\r\n{"
    for _ in range(50):
        with socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2]))) as client:
            client.sendall(start.encode())
    assert status_of(address, "modern", BEARER) == 200


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_approval_works_through_the_sdks_client(address, mode):
    questions = []

    async def agree(context, params):
        questions.append(params.message)
        return types.ElicitResult(action="accept", content={"approve": True})

    async def burn():
        async with connected(address, mode=mode, elicitation_callback=agree) as client:
            return await client.call_tool("notes_burn", {"digest": mode})

    assert asyncio.run(burn()).content[0].text == '{"burnt":3}'
    assert len(questions) == 1


def test_a_missing_or_short_token_or_a_busy_port_stops_the_start(home, address):
    port = address.rpartition(":")[2]
    for token, words in (("", "is not stored"), ("t" * 31, "under 32"), (TOKEN, "Cannot listen")):
        home.env["PROTONKIT_SECRET_HTTP_TOKEN"] = token
        done = home.run("serve", "--http", "--port", port)
        assert done.returncode == 1
        assert words in done.stderr
