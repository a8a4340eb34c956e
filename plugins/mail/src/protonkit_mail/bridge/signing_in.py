"""The steps of `protonkit bridge login`."""

from dataclasses import replace

from protonkit.kit import storekey
from protonkit.kit.config import editing
from protonkit.kit.errors import suggest
from protonkit.kit.secrets import WITHOUT_KEYRING, KeyringLocked, KeyringMissing
from protonkit.plugin import (
    Context,
    NotFound,
    Prompter,
    Refused,
    Unavailable,
)
from protonkit_mail.bridge import control
from protonkit_mail.bridge.ports import belongs_to, is_open
from protonkit_mail.bridge.session import Session, wait_until
from protonkit_mail.bridge.shell import Shell


def able_to_keep_secrets(context: Context, prompter: Prompter, agreed: bool) -> Context:
    """Not in Bridge's keyring: the index has to open while Bridge is stopped."""
    try:
        storekey.load_key(context.paths, context.secrets, create=True)
    except (KeyringMissing, KeyringLocked):
        if storekey.fingerprint_file(context.paths).exists():
            raise
        files = context.paths.data / "secrets"
        question = (
            "No keyring is open for protonkit's own secrets: the index key and Bridge's IMAP "
            f"password. Keep them in {files}, where only you can read them?"
        )
        if not agreed and not prompter.confirm(question, "--secrets-in-files"):
            raise Refused("Nothing was changed.", fix=WITHOUT_KEYRING) from None
        with editing(context.paths.config) as config:
            config["secrets_dir"] = str(files)
    return replace(context)


def hand_over(session: Session, prompter: Prompter) -> None:
    with Shell.open(session):
        pass  # It has proved the vault encrypted, before a password goes near it.
    prompter.say(
        "Bridge's own prompt follows. Type `login` and answer it. Once it says that the account "
        "was added, type `exit`: its sync goes on in the background."
    )
    terminal = dict.fromkeys(("stdin", "stdout", "stderr"))
    with session.run(session.folder.program, "--cli", **terminal) as bridge:
        bridge.wait()


def add_account(
    context: Context,
    prompter: Prompter,
    shell: Shell,
    name: str | None,
    address: str | None,
    patience: float,
) -> None:
    from protonkit_mail.setup import add_proton_account, ask_name

    prompter.say("Asking Bridge for its IMAP settings.")
    offered = {key.lower(): value for key, value in shell.credentials(patience).items()}
    if not address:
        address, *others = offered
        address = prompter.choose("Which address", "--address", [*offered]) if others else address
    if not (found := offered.get(address := address.lower())):
        raise NotFound(f"Bridge does not offer {address}.", fix=suggest(address, offered))
    wait_until(lambda: is_open(found.port), control.PORT_SECONDS)
    if not belongs_to(found.port, shell.pid):
        raise Unavailable(
            f"Bridge is not the one listening on port {found.port}, so no password was sent.",
            fix="End the program that is, or type `change imap-port` in `protonkit bridge login`.",
        )
    add_proton_account(
        context,
        prompter,
        name=name or ask_name(context, prompter, address),
        address=address,
        password=found.password,
        port=found.port,
        security=found.security,
        trust_certificate=True,
    )
