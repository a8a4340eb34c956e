"""Adding a Gmail account."""

from protonkit.plugin import Context, InvalidInput, Prompter
from protonkit_mail.setup.saving import ask_password, checked, configured, login_for, save_account

DOMAINS = ("@gmail.com", "@googlemail.com")
APP_PASSWORDS = "myaccount.google.com/apppasswords"
APP_PASSWORD_LETTERS = 16
TO_REVOKE = f"Gmail's app password still works. Delete it at {APP_PASSWORDS}."


def add_gmail_account(context: Context, prompter: Prompter, *, name: str, address: str) -> None:
    table = {"provider": "gmail", "address": address}
    checked(configured(context), name, table)
    prompter.say(
        f"Gmail needs an app password. Turn on 2-Step Verification, then see {APP_PASSWORDS}."
    )
    question = "The app password (not your Google password)"
    password = "".join(ask_password(context, prompter, name, question).split())
    if len(password) != APP_PASSWORD_LETTERS:
        raise InvalidInput(
            f"An app password has {APP_PASSWORD_LETTERS} letters, so this one was not sent.",
            fix=f"Make one at {APP_PASSWORDS}.",
        )
    # A person who is here may have mended the account.
    login_for(context, name, table).allowance().forget_refusals()
    save_account(context, prompter, name, table, password)
