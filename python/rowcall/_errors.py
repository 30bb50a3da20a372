"""What the package raises."""


class RowcallError(Exception):
    """The call, the suite or the data can't be used. The message is rowcall's own."""


class ChecksFailed(RowcallError, AssertionError):
    """Checks failed, or could not run. A test runner shows it as a failed assertion."""
