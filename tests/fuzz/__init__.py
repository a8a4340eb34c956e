"""Targets for atheris. Each module has `TARGETS`: a name for each `Target`."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from protonkit.plugin import ProtonkitError


class Target(NamedTuple):
    check: Callable[[bytes], object]
    """Raises on a fault. A `ProtonkitError` is a clear refusal, and no fault."""
    seeds: Sequence[bytes | str]
    """Valid inputs, for the fuzzer to start from."""

    def run(self, data):
        with suppress(ProtonkitError):
            self.check(data)

    def seed_bytes(self):
        return [seed.encode() if isinstance(seed, str) else seed for seed in self.seeds]


def text(data):
    return data.decode(errors="replace")
