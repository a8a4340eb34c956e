"""Background work."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum

from protonkit.plugin.tools import Approval

Progress = Callable[[int, int], None]
"""Takes how many items are done, and how many there are."""


class Stage(IntEnum):
    """`protonkit sync` runs jobs in this order, and `--skip-documents` stops after INDEX."""

    SERVICE = 0
    INDEX = 1
    DOCUMENTS = 2
    SCANS = 3


@dataclass(frozen=True)
class Job:
    """Work that is safe to kill at any point, and that goes on from there when run again.

    No two runs of one name overlap, across processes. A run that raises `StoreDamaged` is
    repeated at once.
    """

    name: str
    """Unique, and fit for a file name."""
    title: str
    run: Callable[[Progress], str | None]
    """May return a notice: why it has stopped early, though nothing has failed."""
    every: float
    """Seconds between runs in a server."""
    stage: Stage = Stage.INDEX
    proposals: Callable[[], Iterable[Approval]] = tuple
    """Asked after each run: what it has prepared, for `protonkit approve` to know."""
