"""Keeping a server's background process alive, and answering its requests for secrets."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple
from typing import NamedTuple

from protonkit.host.current import Current
from protonkit.host.failures import explain, log
from protonkit.host.plugins import gather
from protonkit.plugin import Context, hookspecs

START_SECONDS = 0.2
"""Time for the host's first requests to be answered with every core free."""
CHECK_SECONDS = 1
LONGEST_PAUSE = 300


@contextmanager
def running_jobs(current: Current) -> Iterator[None]:
    stop = threading.Event()
    supervisor = threading.Thread(target=_supervise, args=(current, stop), daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stop.set()
        supervisor.join(5)


def _supervise(current: Current, stop: threading.Event) -> None:
    """A new config gets a new process at once; one that keeps dying, ever more slowly."""
    pause = START_SECONDS
    while not stop.wait(pause):
        dispatcher, started = current.dispatcher(), time.monotonic()
        jobs = gather(hookspecs.jobs, dispatcher.context)
        for service in jobs.problems.keys() - dispatcher.problems.keys():
            log(service, jobs.problems[service])
        child = None
        try:
            child = _Child(dispatcher.context) if jobs.all() else None
        except OSError as error:
            log("background work", explain(error))
        while not stop.wait(CHECK_SECONDS) and current.dispatcher() is dispatcher:
            if jobs.all() and not (child and child.alive):
                break
        if child:
            child.end()
        keeps_dying = current.dispatcher() is dispatcher and time.monotonic() - started < 60
        pause = min(2 * pause, LONGEST_PAUSE) if keeps_dying else START_SECONDS


class _Refusal(NamedTuple):
    answer: list[str] | None
    """An error's message and fix, or None for a secret that is not stored."""
    at: float
    pause: float


class _Child:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._refusals: dict[str, _Refusal] = {}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "protonkit.host.runner"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            process_group=0,
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
        )
        threading.Thread(target=self._converse, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def end(self) -> None:
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGTERM)
        self._process.kill()
        self._process.wait()

    def _converse(self) -> None:
        pipe, requests, scope = self._process.stdin, self._process.stdout, self._context.scope
        assert pipe and requests

        def send(value: object) -> None:
            pipe.write(json.dumps(value, default=str).encode() + b"\n")
            pipe.flush()

        with suppress(OSError), pipe, requests:
            send([astuple(self._context.paths), scope.read_only, scope.accounts, scope.folders])
            for line in requests:
                with suppress(ValueError):  # Something printed as Python started.
                    send(self._secret(json.loads(line)))

    def _secret(self, name: str) -> str | list[str] | None:
        """A locked keyring shows a dialog at each try, so the tries grow further apart."""
        secrets = self._context.secrets
        last = self._refusals.get(name)
        if last and name not in secrets.known and time.monotonic() < last.at + last.pause:
            return last.answer
        answer = None
        try:
            if value := secrets.get(name):
                return value
        except Exception as error:
            problem = explain(error)
            answer = [problem.message, problem.fix]
        pause = min(2 * last.pause, LONGEST_PAUSE) if last else 2
        self._refusals[name] = _Refusal(answer, time.monotonic(), pause)
        return answer
