"""The errors that reach users."""


class UserError(Exception):
    """Something the user can mend. The message is one line that says how."""


class NotALogError(UserError):
    """An empty or binary file. In a folder or an archive it is passed over, with a word."""
