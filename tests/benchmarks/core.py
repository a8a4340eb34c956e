"""The core's own costs: starting, a call, idling, and many clients over HTTP."""

import asyncio
import itertools
import os
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.options import options
from benchmarks.timing import median_ms, report
from core.notes_home import NotesHome
from protonkit.host.demo import demo_home
from protonkit.kit.secrets import variable
from support.client import StdioClient
from support.home import Home, eventually
from support.http import connected, serve_http

BARE_SERVER = """
from mcp.server import MCPServer
server = MCPServer("bare")
server.add_tool(lambda: "{}", "nothing", structured_output=False)
server.run()
"""
CLIENTS = 20


def commands(home):
    def succeed(*arguments):
        assert home.run(*arguments).returncode == 0

    report("--help", median_ms(lambda: succeed("--help"), 9), "ms", 200)
    report("a tool as a table", median_ms(lambda: succeed("notes", "search"), 9), "ms", 350)
    report("a tool as JSON", median_ms(lambda: succeed("notes", "search", "--json"), 9), "ms", 350)


def start_and_call(home):
    def bare():
        return StdioClient([sys.executable, "-c", BARE_SERVER], home.env, home.log)

    def start_ms(serve):
        started = time.perf_counter()
        with serve() as server:
            assert server.tools()
            return 1000 * (time.perf_counter() - started)

    pairs = [(start_ms(home.serve), start_ms(bare)) for _ in range(7)]
    ours, theirs = map(median, zip(*pairs, strict=True))
    report("start to tool list, a bare SDK server", theirs, "ms")
    report("start to tool list", ours, "ms", round(theirs))
    with home.serve() as server, bare() as other:
        assert len(server.call("notes_search")["notes"]) == 20
        report(
            "an empty call, a bare SDK server", median_ms(lambda: other.call("nothing"), 500), "ms"
        )
        report("a call with 20 rows", median_ms(lambda: server.call("notes_search"), 500), "ms")


def family(process):
    children = Path(f"/proc/{process}/task").glob("*/children")
    return [process, *(p for file in children for c in file.read_text().split() for p in family(c))]


def idle(home, seconds):
    """On the demo's data, so that every plugin's jobs run. The stand-ins stay in this process."""

    def cpu_seconds():
        fields = [Path(f"/proc/{p}/stat").read_text().rpartition(")")[2].split() for p in processes]
        return sum(int(tick) for each in fields for tick in each[11:15]) / os.sysconf("SC_CLK_TCK")

    def megabytes(process):
        status = Path(f"/proc/{process}/smaps_rollup").read_text()
        return int(status.partition("Rss:")[2].split()[0]) / 1024

    with demo_home() as demo, ExitStack() as stack:
        home.env["PROTONKIT_HOME"] = str(demo.context.paths.config.parent)
        home.env |= {variable(name): value for name, value in demo.context.given_secrets.items()}
        server = stack.enter_context(home.serve())
        assert "problems" not in server.call("status")
        eventually(lambda: family(server.process.pid)[1:])
        time.sleep(5)
        processes = family(server.process.pid)
        before = cpu_seconds()
        time.sleep(seconds)
        report("idle server and children", 100 * (cpu_seconds() - before) / seconds, "% core", 1)
        report("idle server and children, resident", sum(map(megabytes, processes)), "MB", 150)


async def many_clients(address, seconds):
    async def work(mode):
        times = []
        async with connected(address, mode=mode) as client:
            while (started := time.perf_counter()) < end:
                result = await client.call_tool("notes_search", {"query": "7"})
                assert '"total":19' in result.content[0].text
                times.append(time.perf_counter() - started)
        return times

    end = time.perf_counter() + seconds
    modes = itertools.islice(itertools.cycle(("legacy", "auto")), CLIENTS)
    times = [each for client in await asyncio.gather(*map(work, modes)) for each in client]
    report(
        f"{CLIENTS} HTTP clients for {seconds} s, with no error", len(times) / seconds, "calls/s"
    )
    report("  median call", 1000 * median(times), "ms")


def main():
    given = options(__doc__)
    seconds = 60 if given.size == "large" else 10
    with TemporaryDirectory() as root, NotesHome(root) as home:
        home.set_up(titles=[f"Note {number:02} of a hundred" for number in range(100)])
        commands(home)
        start_and_call(home)
        asyncio.run(many_clients(serve_http(home), seconds))
    if sys.platform == "linux":
        with TemporaryDirectory() as root, Home(root) as home:
            idle(home, seconds)


if __name__ == "__main__":
    main()
