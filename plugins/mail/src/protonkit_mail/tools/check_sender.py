"""mail_check_sender."""

from protonkit.plugin import Json
from protonkit_mail.accounts import Mail
from protonkit_mail.tools.parameters import MessageId


def check_sender(mail: Mail, id: MessageId) -> Json:
    """Is this mail really from its sender? A verdict, with evidence, look-alikes and links."""
    from protonkit_mail.sender.report import report

    return report(mail, id)
