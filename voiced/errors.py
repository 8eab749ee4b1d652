"""Failures that users see as one sentence: the cause, then the remedy."""


class VoicedError(Exception):
    """Something could not be done. The daemon reports it and goes on; a command exits."""

    exit_status = 1


class UsageError(VoicedError):
    """The command line or the configuration is wrong, so trying again will not help."""

    exit_status = 2


class NotReadyError(VoicedError):
    """A session is not running: its models are still loading, or it has ended."""


class OtherSettingsError(UsageError):
    """A command was given settings that the daemon does not run on."""


def explained(error: BaseException) -> VoicedError:
    """Any error as one that can be shown. One that nobody foresaw is logged with its traceback."""
    if isinstance(error, VoicedError):
        return error
    import logging  # here, because the key commands import this module

    logging.getLogger(__name__).error("Unexpected failure", exc_info=error)
    return VoicedError(f"Something unforeseen failed ({type(error).__name__}); see the log.")
