"""Which jobs there are, and running one of them once."""

from collections.abc import Callable

from filelock import Timeout

from protonkit.host.approval import Approvals
from protonkit.host.failures import explained
from protonkit.host.plugins import gather
from protonkit.kit.store import StoreDamaged
from protonkit.plugin import Context, Job, Progress, ProtonkitError, Stage, hookspecs


def planned(
    context: Context, *, documents: bool = True, only: str | None = None
) -> tuple[list[Job], list[ProtonkitError]]:
    """The jobs in the order to run them, and the errors of plugins that could not name theirs."""
    gathered = gather(hookspecs.jobs, context, only)
    jobs = [job for job in gathered.all() if documents or job.stage <= Stage.INDEX]
    return sorted(jobs, key=lambda job: job.stage), list(gathered.problems.values())


def run_job(
    context: Context,
    job: Job,
    progress: Progress = lambda done, total: None,
    waiting: Callable[[], None] = lambda: None,
    emptied: Callable[[], None] = lambda: None,
) -> str | None:
    """Raises `ProtonkitError`.

    Calls `waiting` if another process has to finish its run first, and `emptied` if the job has
    found its index damaged.
    """
    with explained():
        lock = context.paths.lock(job.name)
        try:
            lock.acquire(timeout=0.5)
        except Timeout:
            waiting()
            lock.acquire()
        try:
            notice = job.run(progress)
        except StoreDamaged:
            emptied()
            notice = job.run(progress)
        finally:
            lock.release()
        for approval in job.proposals():
            context.shared(Approvals).propose(approval)
        return notice
