"""The errors that users can cause. Each message names the thing at fault and the cause."""

import traceback

_MOST_LISTED = 200


class TonguesError(Exception):
    """Base of all errors that `tongues` raises on purpose."""


class UsageError(TonguesError, ValueError):
    """An argument or option is wrong."""


class AudioError(TonguesError):
    """A recording could not be read."""


class NoAudioTrack(AudioError):
    """It is media, such as a silent film, but has no audio."""


class NotMedia(AudioError):
    """It is clearly not a recording, as opposed to a damaged one."""


class CorpusError(TonguesError):
    """A corpus could not be read, or cannot serve its purpose."""

    @classmethod
    def listing(cls, summary: str, problems: list[str]) -> CorpusError:
        """One error for many problems, so that users can mend them all before they try again."""
        lines = [f"{summary} ({len(problems)}):", *problems[:_MOST_LISTED]]
        if len(problems) > _MOST_LISTED:
            lines.append(f"and {len(problems) - _MOST_LISTED} more")
        return cls("\n  ".join(lines))


class ModelError(TonguesError):
    """A model could not be fetched, built or opened."""


class OutputError(TonguesError):
    """A result could not be written."""


class WorkerError(TonguesError):
    """An item crashed or hung the process that worked on it."""


class UnexpectedError(WorkerError):
    """A bug that an item met in a worker. Its note has the traceback."""

    @classmethod
    def of(cls, cause: BaseException) -> UnexpectedError:
        error = cls(f"it caused an unexpected {type(cause).__name__}: {cause}")
        error.add_note("".join(traceback.format_exception(cause)))
        return error


class NotPortable(TonguesError):
    """Work holds something, such as a user's transcriber, that cannot go to another process."""


class ClusterError(TonguesError):
    """A Dask cluster could not be reached, or was lost."""


class TooLongError(TonguesError):
    """A recording is longer than its reader allows."""
