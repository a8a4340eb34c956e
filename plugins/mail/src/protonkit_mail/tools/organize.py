"""The tools that change mail. Each imports its work when called, so that listing them is cheap."""

from typing import Annotated, Literal

from pydantic import Field

from protonkit.plugin import Call, InvalidInput, Json
from protonkit_mail.accounts import Mail
from protonkit_mail.changes.filing import Action
from protonkit_mail.tools.parameters import AccountName, Cursor, Query

MAX_IDS = 50
WEEK_MINUTES = 7 * 24 * 60

Target = Annotated[
    str | None, Field(description="The folder for move; the label for label and unlabel.")
]
Protect = Annotated[
    list[Annotated[str, Field(max_length=1_000)]] | None,
    Field(max_length=1_000, description="Sender addresses, domains and subject words to spare."),
]


def organize(
    mail: Mail,
    ids: Annotated[
        list[str], Field(min_length=1, max_length=MAX_IDS, description="From `mail_search`.")
    ],
    action: Action,
    target: Target = None,
    dry_run: Annotated[bool, Field(description="Make every check and change nothing.")] = False,
) -> Json:
    """Change up to 50 messages at once. For more, use `mail_plan`.

    A message is in one folder and may have many labels. restore goes back to where it was taken
    from, else to the inbox. `mail_undo` reverses the `operation`.
    """
    from protonkit_mail.changes import organizing

    return organizing.organize(mail, ids, action, target, dry_run=dry_run)


def plan(
    mail: Mail,
    call: Call,
    query: Query,
    action: Action,
    target: Target = None,
    protect: Protect = None,
    account: AccountName = None,
) -> Json:
    """Prepare one action on all that a search matches now. It changes nothing.

    Show the user the summary, then give the `plan` to `mail_apply`. To clean up, try
    "is:newsletter -is:receipt -is:known".
    """
    from protonkit_mail.changes.planning import Request, plan_query

    return plan_query(mail, Request(query, action, target, protect or (), account), call)


def apply(mail: Mail, call: Call, plan: str) -> Json:
    """Carry out a plan. The user is asked to approve it, once. Call again while `remaining` > 0."""
    from protonkit_mail.changes import applying

    return applying.apply(mail, plan, call)


def history(
    mail: Mail, limit: Annotated[int, Field(ge=1, le=100)] = 20, cursor: Cursor = None
) -> Json:
    """List the changes made to mail, newest first, each with its `operation` for `mail_undo`."""
    from protonkit_mail.changes import history

    return history.history(mail, limit, cursor)


def undo(
    mail: Mail,
    call: Call,
    operation: Annotated[str, Field(description="From the change, or from `mail_history`.")],
    query: Annotated[str, Field(description="Undo only for what matches, in any folder.")] = "",
) -> Json:
    """Put folders, labels and flags back as they were before an operation.

    Mail that the user has moved since is left alone and reported. Call again while `remaining` > 0.
    """
    from protonkit_mail.changes import undo

    return undo.undo(mail, operation, query, call)


def manage_folder(
    mail: Mail,
    call: Call,
    action: Literal["create", "rename", "delete"],
    name: Annotated[str, Field(min_length=1, description="Such as Folders/Bills or Labels/Tax.")],
    new_name: Annotated[str | None, Field(description="For rename: the whole new path.")] = None,
    kind: Annotated[
        Literal["folder", "label"] | None, Field(description="If the name does not say.")
    ] = None,
    account: Annotated[str | None, Field(description="Needed if there are several.")] = None,
) -> Json:
    """Create, rename or delete a folder or label.

    Deleting one that holds mail gives a `plan` for `mail_apply`. The mail is kept.
    """
    from protonkit_mail.changes import folders

    return folders.manage(mail, action, name, new_name, kind, account, call)


def rules(
    mail: Mail,
    call: Call,
    action: Literal["list", "create", "update", "enable", "disable", "run", "delete"] = "list",
    name: Annotated[str, Field(max_length=100)] = "",
    query: Annotated[str | None, Field(description="As in `mail_search`.")] = None,
    then: Annotated[Action | None, Field(description="What to do to the matches.")] = None,
    target: Target = None,
    protect: Protect = None,
    account: AccountName = None,
    every_minutes: Annotated[
        int | None, Field(ge=0, le=WEEK_MINUTES, description="A schedule: 15 or more. 0 for none.")
    ] = None,
    enable: Annotated[
        bool, Field(description="With create or update: also enable it, and run it now.")
    ] = False,
) -> Json:
    """Manage saved searches with an action. Without `enable`, a rule starts disabled.

    A run, by hand or scheduled, only prepares a `plan` for `mail_apply`.
    """
    from protonkit_mail.changes.rules import Rules

    given = {"query": query, "action": then, "target": target, "protect": protect}
    every = given | {"account": account, "minutes": every_minutes, "enabled": enable or None}
    settings = {key: value for key, value in every.items() if value is not None}
    book, name = Rules(mail), name.strip()
    if settings and action not in ("create", "update"):
        raise InvalidInput(f"{action} changes no setting.", fix="Use create or update for that.")
    if action == "list":
        return book.describe(book.find(name)) if name else book.describe()
    if not name:
        raise InvalidInput(f"{action} needs the rule's `name`.", fix="Give one.")
    match action:
        case "create":
            rule = book.create(name, settings)
        case "update":
            rule = book.update(book.find(name), settings)
        case "enable" | "disable":
            rule = book.switch(book.find(name), on=action == "enable")
        case "run":
            return book.run(book.find(name), call)
        case "delete":
            book.delete(rule := book.find(name))
            return {"deleted": rule.name}
    return book.first_run(rule, call) if enable else book.describe(rule)


def destroy(
    mail: Mail,
    call: Call,
    ids: Annotated[list[str] | None, Field(max_length=MAX_IDS)] = None,
    empty_trash: Annotated[bool, Field(description="All that is in Trash now.")] = False,
    account: AccountName = None,
) -> Json:
    """Prepare to delete mail in Trash for good. `mail_apply` does it, once the user approves."""
    from protonkit_mail.changes.planning import plan_destruction

    if bool(ids) == empty_trash:
        raise InvalidInput(
            "It is unclear what to destroy.", "Give `ids` or `empty_trash`, not both."
        )
    return plan_destruction(mail, ids or (), account, call)
