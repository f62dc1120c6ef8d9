class UserError(Exception):
    """Something a person can put right. The message is one line, and pages and commands show it as it is."""
