"""The errors a user can cause. Each message names the value, the cause and the fix."""


class WorthitError(Exception):
    """Bad input or a missing resource. The CLI prints the message and exits 2."""


class DataError(WorthitError):
    """A dataset cannot be found, read or trained on."""


class ModelError(WorthitError):
    """An encoder, a vector table or the parser cannot be fetched or loaded."""


class StudyError(WorthitError):
    """A stored study is missing, damaged, busy, or does not fit the request."""
