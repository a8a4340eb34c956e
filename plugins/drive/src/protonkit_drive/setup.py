"""`protonkit setup drive`, and undoing it."""

import shutil
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from protonkit.kit.config import editing
from protonkit.kit.paths import expanded
from protonkit.plugin import Context, InvalidInput, Prompter, Refused, SetupStep
from protonkit_drive import paths
from protonkit_drive.settings import settings_of

PUBLISHED_HASHES = "https://proton.me/download/drive/cli/version.json"
_APP_FOLDERS = (
    "Library/CloudStorage/ProtonDrive-*",
    "Proton Drive/*/My files",
    "Proton Drive/My files",
)
_PROGRAM_FOLDERS = ("~/.local/bin", "~/bin", "/usr/local/bin", "/opt/homebrew/bin")
_NONE = "none"


def step_for(context: Context) -> SetupStep:
    settings = settings_of(context)
    # The app uploads from its folders whether or not we were told of them.
    synced = [*([settings.folder] if settings.folder else []), *_app_folders()]
    return SetupStep(partial(run, context), partial(forget, context), settings.ready, synced)


def run(
    context: Context,
    prompter: Prompter,
    folder: Annotated[str | None, "The desktop app's folder or another mount, or 'none'."] = None,
    cli: Annotated[str | None, "Proton's proton-drive program, or 'none'."] = None,
    sha512: Annotated[str | None, "The program's SHA-512, as Proton publishes it."] = None,
    exclude: Annotated[list[str] | None, "A path never to index or show."] = None,
    download: Annotated[list[str] | None, "A folder whose cloud-only files are indexed."] = None,
) -> None:
    """Connect Proton Drive, through the desktop app's folder, Proton's CLI, or both."""
    before = settings_of(context)
    if folder is None:
        found = before.folder or next(iter(_app_folders()), None)
        folder = prompter.ask("The Proton Drive folder", "--folder", str(found or _NONE))
    if cli is None:
        found = before.cli or _find_program()
        cli = prompter.ask("The proton-drive program", "--cli", str(found or _NONE))
    root, program = _typed_path(folder), _typed_path(cli)
    if not root and not program:
        raise InvalidInput(
            "Drive needs the desktop app's folder or Proton's CLI.",
            fix="Pass --folder or --cli. The CLI is at https://proton.me/download/drive/cli.",
        )
    if exclude is None and not before.ready:
        typed = prompter.ask("A folder to keep out, such as /my-files/Private", "--exclude", _NONE)
        exclude = [] if typed.lower() == _NONE else [typed]
    table = {
        "exclude": _extended(before.exclude, exclude),
        "download": _extended(before.download, download),
        "folder": str(_proven_folder(root)) if root else "",
        "cli": str(program or ""),
        "cli_sha512": _proven_pin(context, prompter, program, sha512) if program else "",
    }
    with editing(context.paths.config, "drive") as config:
        for key, value in table.items():
            if value:
                config[key] = value
            else:
                config.pop(key, None)
    prompter.say("Drive is set up.")


def forget(context: Context) -> str:
    from protonkit_drive.catalogue import Catalogue
    from protonkit_drive.cli.session import state_folder, stop_keeper
    from protonkit_drive.exclusions import Exclusions

    with editing(context.paths.config) as config:
        config.pop("drive", None)
    stop_keeper(state_folder(context))
    shutil.rmtree(state_folder(context), ignore_errors=True)
    Catalogue(context, "").store.delete()
    Exclusions(context, ()).store.delete()
    return "The catalogue is gone. The CLI keeps its login until `proton-drive auth logout`."


def _app_folders() -> list[Path]:
    on_desktop = sys.platform in ("darwin", "win32")
    return [path for form in _APP_FOLDERS if on_desktop for path in sorted(Path.home().glob(form))]


def _find_program() -> Path | None:
    folders = (None, *(Path(folder).expanduser() for folder in _PROGRAM_FOLDERS))
    found = (shutil.which("proton-drive", path=folder) for folder in folders)
    return next((Path(program) for program in found if program), None)


def _typed_path(text: str) -> Path | None:
    """A path that is pasted or dragged into a terminal often comes in quotes."""
    text = text.strip().strip("'\"")
    return None if text.lower() in ("", _NONE) else expanded(text).absolute()


def _extended(kept: tuple[str, ...], more: list[str] | None) -> list[str]:
    added = [paths.parse(path.strip()) for path in more or ()]
    if "/" in added:
        raise InvalidInput("'/' is all of Drive.", fix="Name a folder, such as /my-files/Taxes.")
    return list(dict.fromkeys((*kept, *added)))


def _proven_folder(root: Path) -> Path:
    from protonkit_drive.folder import ROOT, Folder

    Folder(root).children(ROOT, 0)
    return root


def _proven_pin(context: Context, prompter: Prompter, program: Path, given: str | None) -> str:
    """The hash to keep, or none for Proton's signature. It runs only once it is approved."""
    from protonkit_drive.cli.pin import sha512_of, signed_by_proton
    from protonkit_drive.cli.remote import Remote

    if not program.is_file():
        raise InvalidInput(f"There is no program at {program}.", fix="Check the path.")
    settings, pin = settings_of(context), sha512_of(program)
    if given is None and signed_by_proton(program):
        pin = ""
    elif given is None and pin != settings.cli_sha512:
        prompter.say(f"The SHA-512 of {program} is\n{pin}\nProton's are at {PUBLISHED_HASHES}")
        if not prompter.confirm("Is it one of those?", "--sha512"):
            raise Refused("The program was not run.", fix="Download it again from proton.me.")
    elif given is not None and given.strip().lower() != pin:
        raise Refused(f"{program} does not have that SHA-512.", fix="Download it again.")
    Remote(context, program, pin).prove(settings.cli_timeout)
    return pin
