"""The one error that reaches users."""


class UserError(Exception):
    """Something the user can mend. The message is one line that says how."""
