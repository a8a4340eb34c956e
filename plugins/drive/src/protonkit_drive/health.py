"""What `doctor` and `status` say of Drive."""

from collections.abc import Iterator
from functools import partial

from protonkit.documents import sandbox_check
from protonkit.kit.values import counted
from protonkit.plugin import Check, Context, Finding, Status
from protonkit_drive import coverage
from protonkit_drive.drive import Drive
from protonkit_drive.folder import ROOT
from protonkit_drive.visit import Visit


def checks_for(context: Context) -> Iterator[Check]:
    drive = context.shared(Drive)
    if drive.settings.folder:
        yield Check("Drive folder", partial(_check_folder, drive))
    if drive.settings.cli:
        yield Check("Drive CLI", partial(_check_cli, drive))
    yield Check("Drive catalogue", partial(_check_catalogue, drive))
    yield context.shared(sandbox_check)


def status_of(context: Context) -> Status:
    drive = context.shared(Drive)
    files, with_text = _files(drive)
    notices = coverage.gaps(drive, "/") + coverage.ages(drive) + coverage.unsearched(drive)
    return Status(
        {
            "sources": [name for name in ("folder", "cli") if getattr(drive.settings, name)],
            "excluded_paths": len(drive.settings.exclude),
            "files": files,
            "with_text": with_text,
            "notice": " ".join(notices),
        }
    )


def _files(drive: Drive) -> tuple[int, int]:
    """How many there are, and how many with their text."""
    counts = coverage.tally(drive)
    return counts.total() - counts["folder"], counts["read"] + counts["cut"]


def _check_folder(drive: Drive) -> Finding:
    assert drive.folder
    if not drive.folder.children(ROOT, 0).entries:
        return Finding.warning(
            f"{drive.settings.folder} is empty.",
            fix="Start the Proton Drive app, or mount the folder.",
        )
    return Finding.ok(f"{drive.settings.folder} can be read.")


def _check_cli(drive: Drive) -> Finding:
    assert drive.remote
    if update := drive.remote.prove(drive.settings.cli_timeout):
        return Finding.warning(
            f"Signed in, but Proton says that an update of the CLI is {update}.",
            fix="Install the new one, then run `protonkit setup drive`.",
        )
    pin = "the approved hash" if drive.settings.cli_sha512 else "Proton's signature"
    return Finding.ok(f"{drive.settings.cli} has {pin}, and is signed in.")


def _check_catalogue(drive: Drive) -> Finding:
    Visit(drive, drive.settings.cli_timeout).confirm_exclusions("/")
    if waiting := drive.exclusions.waiting():
        return Finding.warning(
            f"Path {waiting[0]} of `exclude` does not exist. It will be kept out once it does.",
            fix="If you meant a folder that is there now, correct it in the config.",
        )
    if gaps := coverage.gaps(drive, "/"):
        return Finding.warning(" ".join(gaps), fix="Run `protonkit sync`.")
    for number, path in enumerate(drive.settings.download, 1):
        if not drive.catalogue.spelled_like(path):
            return Finding.warning(
                f"Path {number} of `download` does not exist.", fix="Correct it in the config."
            )
    files, with_text = _files(drive)
    return Finding.ok(f"{counted(files, 'file')}, {with_text:,} of them with their text.")
