"""protonkit sync"""

import time
from contextlib import suppress
from typing import Annotated

import typer

from protonkit.cli.progress import shown
from protonkit.host.failures import log, printable
from protonkit.host.jobs import planned, run_job
from protonkit.plugin import Context, Job, ProtonkitError, Stage


def sync(
    context: Context,
    skip_documents: Annotated[bool, "Leave attachments' and files' contents for later."] = False,
    watch: Annotated[bool, "Keep everything up to date until Ctrl-C."] = False,
) -> None:
    """Bring every index up to date. It is safe to stop, and to run beside a server."""
    jobs, problems = planned(context, documents=not skip_documents)
    for problem in {str(problem): problem for problem in problems}.values():
        log("sync", problem)
    if not jobs and not problems:
        print("Nothing is set up, so there is nothing to sync. Run `protonkit setup`.")
    emptied: list[Job] = []
    succeeded = _run_all(context, jobs, emptied)
    if any(job.stage > Stage.INDEX for job in emptied):  # What earlier jobs wrote is gone.
        succeeded = _run_all(context, jobs, [])
    if watch and jobs:
        print("Watching for changes. Ctrl-C stops.", flush=True)
        with suppress(KeyboardInterrupt):
            _watch(context)
    if problems or not succeeded:
        raise typer.Exit(1)


def _run_all(context: Context, jobs: list[Job], emptied: list[Job]) -> bool:
    """A cause that stops several jobs, such as a missing key, is told once."""
    stopped: dict[str, list[str]] = {}
    for job in jobs:
        try:
            _run(context, job, emptied)
        except ProtonkitError as error:
            if str(error) not in stopped:
                log(job.title, error)
            stopped.setdefault(str(error), []).append(job.title)
    for first, *others in stopped.values():
        if others:
            log(first, ProtonkitError(f"The same stopped {', '.join(others)}."))
    return not stopped


def _run(context: Context, job: Job, emptied: list[Job]) -> None:
    with shown(job.title) as display:
        notice = run_job(context, job, display.update, display.waiting, lambda: emptied.append(job))
    if notice:
        print(f"{job.title}: {printable(notice)}", flush=True)


def _watch(context: Context) -> None:
    """The same process as a server's, so that a changed config takes effect."""
    from protonkit.host.background import running_jobs
    from protonkit.host.current import Current

    with running_jobs(Current(context)):
        while True:
            time.sleep(3600)
