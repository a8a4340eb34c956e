"""Timing work, and printing a row of results."""

import time
from contextlib import suppress
from statistics import median

import psutil


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def first_sync(home):
    """Its wall time, and the most megabytes that its processes held together."""
    started, peak = time.perf_counter(), 0
    process = home.start("sync", "--skip-documents")
    parent = psutil.Process(process.pid)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(p.memory_info().rss for p in [parent, *parent.children()]))
        time.sleep(0.1)
    assert process.returncode == 0, home.log.read_text()
    return time.perf_counter() - started, peak / 1e6


def median_ms(work, rounds=21):
    """The median wall time of `work()`, after one run that warms it up."""
    work()
    return 1000 * median(seconds(work) for _ in range(rounds))


def report(name, value, unit, goal=None):
    """`goal` is the most that the value should be."""
    verdict = "" if goal is None else f"goal {goal:g}{'' if value <= goal else '  MISSED'}"
    print(f"{name:52}{value:12,.2f} {unit:8}{verdict}".rstrip(), flush=True)
