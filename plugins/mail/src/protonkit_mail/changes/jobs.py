"""Running scheduled rules in the background."""

from collections.abc import Iterator
from zlib import crc32

from protonkit.plugin import Approval, Effect, Job, Progress
from protonkit_mail.accounts import Mail
from protonkit_mail.changes.records import reach_of

CHECK_EVERY_SECONDS = 60


def jobs(mail: Mail) -> Iterator[Job]:
    def run_due(progress: Progress) -> None:
        from protonkit_mail.changes.rules import Rules

        Rules(mail).run_due(progress)

    def proposals() -> list[Approval]:
        from protonkit_mail.changes.plans import Plans

        return [plan.approval for plan in Plans(mail).of_rules()]

    if mail.accounts and Effect.ORGANIZE in mail.context.grants:
        # Named for its scope: a narrow server cannot run a wide one's rules in its place.
        name = f"rules-{crc32(reach_of(mail.context.scope).encode()):x}"
        yield Job(name, "Mail rules", run_due, CHECK_EVERY_SECONDS, proposals=proposals)
