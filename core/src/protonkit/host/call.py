"""What the core gives a running tool."""

import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from protonkit.host.plugins import gather
from protonkit.kit.paths import expanded
from protonkit.plugin import Approval, ConfigError, Context, Progress, hookspecs

if TYPE_CHECKING:
    from protonkit.host.approval import Approvals, Ask
    from protonkit.kit.saving import SaveFolder

WORK_SECONDS = 35
"""Leaves a step time to end before the 45 s in which a call must answer."""
_WORK_SECONDS_AFTER_APPROVAL = 5


class RunningCall:
    """`ask` defaults to a native dialog. A `patient` caller waits for as long as a person takes."""

    def __init__(
        self,
        context: Context,
        ask: "Ask | None" = None,
        progress: Progress | None = None,
        *,
        patient: bool = False,
    ) -> None:
        self._context = context
        self._ask = ask
        self._progress = progress
        self._patient = patient
        self._deadline = time.monotonic() + WORK_SECONDS

    @property
    def seconds_left(self) -> float:
        return max(0, self._deadline - time.monotonic())

    def cancel(self) -> None:
        self._deadline = 0

    @cached_property
    def save_folder(self) -> "SaveFolder":
        return save_folder(self._context)

    def progress(self, done: int, total: int) -> None:
        if self._progress:
            self._progress(done, total)

    def propose(self, approval: Approval) -> None:
        self._approvals.propose(approval)

    def require(self, approval: Approval) -> None:
        from protonkit.host import dialog

        left = self.seconds_left
        wait = None if self._patient else max(0, left - _WORK_SECONDS_AFTER_APPROVAL)
        self._approvals.require(approval, self._ask or dialog.ask, wait)
        if self._patient:
            self._deadline = time.monotonic() + left

    @property
    def _approvals(self) -> "Approvals":
        from protonkit.host.approval import Approvals

        return self._context.shared(Approvals)


def save_folder(context: Context) -> "SaveFolder":
    from protonkit.kit.saving import SaveFolder

    # A plugin that cannot say which folders it uploads makes every folder unsafe.
    steps = gather(hookspecs.setup_steps, context)
    for service, problem in steps.problems.items():
        if service in context.config.tables or isinstance(problem, ConfigError):
            raise problem
    synced = [folder for step in steps.all() for folder in step.synced_folders]
    paths, secrets = context.paths, context.config.settings.secrets_dir
    ours = [paths.config.parent, paths.data, paths.cache, *([secrets] if secrets else [])]
    return SaveFolder(save_root(context), [*synced, *ours])


def save_root(context: Context) -> Path:
    """Drafts attach files from here, so `--save-dir` may only pick a part of the owner's folder."""
    from platformdirs import user_downloads_path

    root = context.config.settings.save_dir or user_downloads_path() / "protonkit"
    if not context.scope.save_dir:
        return root
    narrowed = root / expanded(context.scope.save_dir)
    if not narrowed.resolve().is_relative_to(root.resolve()):
        raise ConfigError(
            f"--save-dir {context.scope.save_dir} is outside the save folder, {root}.",
            fix=f"Name a folder inside it, or change `save_dir` in {context.paths.config}.",
        )
    return narrowed
