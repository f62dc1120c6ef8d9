"""The one error that leaves this package."""

from lookalike.errors import UserError


class EncoderError(UserError):
    """The model cannot be downloaded, built or loaded. The message is one line for an end user."""

    def __init__(self, message: str) -> None:
        # Messages quote libraries, whose own errors span lines.
        super().__init__(" ".join(message.split()))
