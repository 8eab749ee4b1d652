"""Failures that users see as one sentence: the cause, then the remedy."""


class VoicedError(Exception):
    """Something could not be done. The daemon reports it and goes on; a command exits."""

    exit_status = 1


class UsageError(VoicedError):
    """The command line or the configuration is wrong, so trying again will not help."""

    exit_status = 2
