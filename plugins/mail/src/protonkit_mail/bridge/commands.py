"""protonkit bridge"""

import platform
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Literal

from protonkit.plugin import (
    ConfigError,
    Context,
    Finding,
    Prompter,
    ProtonkitError,
    Refused,
    Unavailable,
)
from protonkit_mail.bridge import control, doctor, password, release, signing_in, unit
from protonkit_mail.bridge.folder import BridgeFolder
from protonkit_mail.bridge.session import Session, require_programs
from protonkit_mail.bridge.shell import Shell


def install(
    context: Context,
    prompter: Prompter,
    check: Annotated[bool, "Say what would be done, and change nothing."] = False,
    keyring_password: Annotated[
        Literal["file", "dpapi"] | None, "Where to keep the password of Bridge's keyring."
    ] = None,
    feed: Annotated[str, "The list of releases."] = release.FEED,
    key: Annotated[str, "Where the signing key is."] = release.KEY,
    fingerprint: Annotated[str, "The only key to trust."] = release.FINGERPRINT,
) -> None:
    """Download Bridge if Proton has a newer one, verify its signature, and unpack it.

    It needs no sudo, and is safe to run again.
    """
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise Unavailable(
            "This is for Linux and WSL on x86-64.",
            fix="Install Bridge yourself (proton.me/mail/bridge), then `protonkit setup mail`.",
        )
    require_programs("gpg")
    folder = BridgeFolder.of(context)
    with TemporaryDirectory() as scratch:
        publisher = release.Publisher(Path(scratch), key, fingerprint)
        latest = publisher.latest(feed)
        if not check and not password.exists(folder) and not folder.keyring.exists():
            wrap = (keyring_password or _ask_where(prompter)) == "dpapi"
            password.store(folder, password.generate(), wrap=wrap)
        if not latest.newer_than(folder.version):
            prompter.say(f"Bridge {folder.version} is up to date.")
        elif check:
            prompter.say(f"Would install Bridge {latest.version} in {folder.root}.")
        else:
            prompter.say(f"Downloading {latest.url}")
            publisher.install(latest, folder)
            step = "restart" if folder.vault.exists() else "login"
            prompter.say(f"Installed Bridge {latest.version}. Next: protonkit bridge {step}")


def login(
    context: Context,
    prompter: Prompter,
    name: Annotated[str | None, "The account's name in protonkit."] = None,
    address: Annotated[str | None, "Which address, if Bridge has several."] = None,
    capture_only: Annotated[bool, "Bridge is signed in: only add the account."] = False,
    secrets_in_files: Annotated[
        bool, "With no keyring, keep protonkit's secrets in files."
    ] = False,
    wait: Annotated[float, "Seconds to wait for an account that Bridge has locked."] = 60,
) -> None:
    """Hand the terminal to Bridge, so that your Proton password goes to it alone.

    Afterwards its IMAP settings become an account, and Bridge runs in the background.
    """
    folder = _installed(context)
    context = signing_in.able_to_keep_secrets(context, prompter, secrets_in_files)
    control.stop(folder)
    try:
        with Session.open(folder) as session:
            folder.stopped.unlink(missing_ok=True)  # A dropped connection must not leave it so.
            if not capture_only:
                signing_in.hand_over(session, prompter)
            with Shell.open(session) as shell:
                signing_in.add_account(context, prompter, shell, name, address, wait)
    except (ProtonkitError, KeyboardInterrupt):
        control.launch(folder)  # Its sync, and the accounts that it already has, go on.
        raise
    start(replace(context), prompter)
    prompter.say("Next: `protonkit sync`, and `protonkit connect HOST`.")


def start(context: Context, prompter: Prompter) -> None:
    """Start Bridge, with its bus and keyring, if it is not running. It outlives this command."""
    control.start(_installed(context), control.account_ports(context))
    status(context, prompter)


def stop(context: Context, prompter: Prompter) -> None:
    """Stop Bridge. No server starts it again until `protonkit bridge start`."""
    control.stop(_installed(context))
    prompter.say("Bridge is stopped.")


def restart(context: Context, prompter: Prompter) -> None:
    """Stop Bridge and start it again."""
    control.stop(_installed(context))
    start(context, prompter)


def status(context: Context, prompter: Prompter) -> None:
    """Show the state of Bridge, its keyring and its ports. Exits 1 on a failure."""
    folder, failed = _installed(context), False
    for check in doctor.checks(folder, control.account_ports(context)):
        try:
            finding = check.run()
        except ProtonkitError as error:
            finding = Finding.failed(error.message, error.fix)
        prompter.say(f"{finding.level:8}{finding.message} {finding.fix}".rstrip())
        failed |= finding.level == "failed"
    accounts = ", ".join(control.accounts(context)) or "none; run `protonkit bridge login`"
    prompter.say(f"Accounts: {accounts}\nLogs: {folder.logs}")
    if failed:
        raise SystemExit(1)


def systemd(
    context: Context, prompter: Prompter, remove: Annotated[bool, "Take the unit away."] = False
) -> None:
    """Write a user unit, so that systemd can start Bridge at boot and after a crash."""
    folder = _installed(context)
    if remove:
        unit.remove(folder)
        prompter.say("The unit is gone.")
        return
    unit.write(folder)
    prompter.say(
        f"Wrote {unit.file()}. To use it:\n  systemctl --user enable {unit.NAME}\n"
        "  loginctl enable-linger\n  protonkit bridge restart"
    )


def dpapi(
    action: Literal["wrap", "reveal", "revert"], context: Context, prompter: Prompter
) -> None:
    """`wrap` ties the keyring's password to your Windows user, and deletes the clear copy.

    `reveal` prints the password, for your password manager. `revert` puts it back in a file.
    """
    folder = _installed(context)
    secret = password.load(folder)
    if action == "reveal":
        prompter.say(secret)
        return
    password.store(folder, secret, wrap=action == "wrap")
    prompter.say("Wrapped." if action == "wrap" else f"The password is in {folder.password}.")


def remove(
    context: Context, prompter: Prompter, yes: Annotated[bool, "Do not ask."] = False
) -> None:
    """Delete Bridge, its unit, its keyring and its copy of the mail. Mail at Proton stays."""
    folder = _installed(context)
    if not yes and not prompter.confirm(f"Delete {folder.root}, and Bridge's login?", "--yes"):
        raise Refused("Nothing was removed.")
    control.stop(folder)
    unit.remove(folder)
    shutil.rmtree(folder.root)
    prompter.say("Bridge is gone. Revoke its session in your Proton account's security settings.")


def _installed(context: Context) -> BridgeFolder:
    if not (folder := BridgeFolder.of(context)).version:
        raise ConfigError(
            "protonkit manages no Bridge here.",
            fix="On Linux or WSL, run `protonkit bridge install`. For a Bridge that you run "
            "yourself, use `protonkit setup mail`.",
        )
    return folder


def _ask_where(prompter: Prompter) -> str:
    prompter.say("Bridge gets a keyring of its own, whose random password unlocks it unattended.")
    if password.powershell():
        return prompter.choose("Keep that password in", "--keyring-password", ("dpapi", "file"))
    question = "Keep that password in a file that only you can read?"
    if not prompter.confirm(question, "--keyring-password file"):
        raise Refused("Nothing was installed.", "Run Bridge yourself, then `protonkit setup mail`.")
    return "file"
