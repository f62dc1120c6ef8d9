class UserError(Exception):
    """Something a person can put right. The message is one line, and pages and commands show it as it is.

    `detail` replaces it for admins and on the command line, and so may name the server's files.
    """

    def __init__(self, message: str, *, detail: str = "") -> None:
        super().__init__(message)
        self.detail = detail or message
