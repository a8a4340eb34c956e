"""What `doctor` finds: the core's own checks, then each plugin's."""

import os
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from protonkit.host.call import save_folder, save_root
from protonkit.host.dispatch import Dispatcher
from protonkit.host.failures import explain
from protonkit.host.plugins import CORE, gather, services, unowned_tables
from protonkit.kit import storekey
from protonkit.kit.secrets import WITHOUT_KEYRING, KeyringMissing, variable
from protonkit.plugin import Check, Context, Effect, Finding, ProtonkitError, hookspecs

LOW_DISK_BYTES = 200 << 20


class Outcome(NamedTuple):
    service: str
    check: str
    finding: Finding


def examine(context: Context) -> Iterator[Outcome]:
    def own(name: str, check: Callable[[Context], Finding]) -> Outcome:
        return _run(CORE, Check(name, partial(check, context)))

    yield (config := own("Config", _config))
    if config.finding.level == "failed":  # Every other check would only say the same.
        return
    yield (secrets := own("Secrets", _secrets))
    if secrets.finding.level != "failed":
        yield own("Key", _key)
    yield own("Files", _files)
    yield own("Grants", _grants)
    yield from _examine_plugins(context)


def _examine_plugins(context: Context) -> Iterator[Outcome]:
    """A check that several plugins yield runs once, as the core's."""
    dispatcher = Dispatcher(context)
    offering = {entry.service for entry in dispatcher.offered}
    checks = gather(hookspecs.doctor_checks, context)
    problems = checks.problems | dispatcher.problems
    for hook in (hookspecs.status, hookspecs.jobs, hookspecs.guides, hookspecs.setup_steps):
        problems = gather(hook, context).problems | problems
    shared = [check for check, times in Counter(checks.all()).items() if times > 1]
    yield from (_run(CORE, check) for check in shared)
    for service in services():
        own = [check for check in checks.values.get(service, ()) if check not in shared]
        outcomes = [_run(service, check) for check in own]
        problem = problems.get(service)
        if problem and all(outcome.finding != _failed(problem) for outcome in outcomes):
            outcomes.insert(0, Outcome(service, "Plugin", _failed(problem)))
        if outcomes:
            yield from outcomes
        elif service in offering:
            yield Outcome(service, "Plugin", Finding.ok("Loaded."))
        else:
            fix = f"If you use it, run `protonkit setup {service}`."
            yield Outcome(service, "Setup", Finding.warning("Not set up.", fix))


def _run(service: str, check: Check) -> Outcome:
    try:
        finding = check.run()
    except Exception as error:
        finding = _failed(explain(error))
    return Outcome(service, check.name, finding)


def _failed(error: ProtonkitError) -> Finding:
    return Finding.failed(error.message, error.fix)


def _config(context: Context) -> Finding:
    if strays := [name for name, meant in unowned_tables(context).items() if not meant]:
        return Finding.warning(
            f"No installed plugin reads the table {', '.join(map(repr, strays))}.",
            fix=f"Install its plugin, or remove it from {context.paths.config}.",
        )
    absent = "" if context.paths.config.exists() else " (not written yet)"
    return Finding.ok(f"{context.paths.config}{absent}; time zone {context.zone}.")


def _secrets(context: Context) -> Finding:
    settings, name = context.config.settings, variable(storekey.NAME)
    key = context.secrets.get(storekey.NAME)
    if os.environ.get(name) or os.environ.get(f"{name}_FILE"):
        return Finding.ok("The key comes from the environment.")
    if settings.secrets_dir:
        return Finding.ok(f"Kept as files in {settings.secrets_dir}.")
    if settings.password_command and key:
        return Finding.ok(f"Asked of {settings.password_command[0]} first.")
    import keyring

    if keyring.get_keyring().priority <= 0:  # Such a backend answers, and keeps nothing.
        raise KeyringMissing("No keyring is available.", fix=WITHOUT_KEYRING)
    return Finding.ok("The keyring is unlocked.")


def _key(context: Context) -> Finding:
    is_new = not storekey.fingerprint_file(context.paths).exists()
    if is_new and not context.secrets.get(storekey.NAME):
        return Finding.warning("There is no key for the index yet.", fix="Run `protonkit setup`.")
    context.store_key()
    return Finding.ok("It opens the encrypted stores.")


def _files(context: Context) -> Finding:
    paths, secrets = context.paths, context.config.settings.secrets_dir
    for folder in map(_nearest_existing, (paths.data, paths.cache)):
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            return Finding.failed(
                f"{folder} is not a folder that can be written.",
                fix="Make it one, or set PROTONKIT_HOME to another place.",
            )
        if shutil.disk_usage(folder).free < LOW_DISK_BYTES:
            return Finding.warning(f"The disk with {folder} is nearly full.", "Free some space.")
    # Whoever can change the config can grant themselves anything.
    private = ((paths.config, 0o022), (paths.data, 0o077), (paths.cache, 0o077), (secrets, 0o077))
    for path, others in private if sys.platform != "win32" else ():
        if path and path.exists() and path.stat().st_mode & others:
            return Finding.warning(f"Other users have access to {path}.", f"chmod go= '{path}'")
    return Finding.ok("Writable, and private to you.")


def _grants(context: Context) -> Finding:
    granted = ", ".join(effect for effect in Effect if effect in context.grants)
    if Effect.SAVE not in context.grants:
        return Finding.ok(f"{granted.capitalize()}.")
    save_folder(context).check()
    return Finding.ok(f"{granted.capitalize()}. Files go to {save_root(context)}.")


def _nearest_existing(path: Path) -> Path:
    return next(each for each in (path, *path.parents) if each.exists())
