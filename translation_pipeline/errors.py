"""Every error that the pipeline raises on purpose. The message alone is enough for a user to act on."""


class PipelineError(Exception):
    """The root of the tree."""


class SettingsError(PipelineError):
    """The settings, or a file or program that they name, cannot be used."""


class ShardError(PipelineError):
    """A shard cannot be read or written out. Other shards go on."""


class TextError(PipelineError):
    """One text cannot be translated as it stands. Its row alone fails."""


class StorageError(PipelineError):
    """The output or the memory cannot be written or read, as on a full disk."""


class FormatVersionError(StorageError):
    """A stored file comes from a newer release."""

    def __init__(self, file: object, found: int, known: int) -> None:
        super().__init__(
            f"{file} has format version {found}, and this release reads up to {known}. Upgrade translation-pipeline."
        )


class BusyError(PipelineError):
    """A lock or GPU memory did not come free in time."""


class ServerError(PipelineError):
    """The server cannot be started, kept alive or used."""


class RefusesAllError(ServerError):
    """The server refuses even a harmless request, so the fault is not in the texts."""


class UnfinishedError(PipelineError):
    """A step cannot do its work, because an earlier one has not run."""


class QualityError(PipelineError):
    """Too many translations are bad."""


class VerdictError(PipelineError):
    """A judge's reply cannot be read as a verdict."""


class RequestError(PipelineError):
    """One request failed, and the run goes on."""


class TransientError(RequestError):
    """The same request may succeed if sent again."""


class OverloadedError(TransientError):
    """The server asked for patience, which says nothing about the request."""


class RefusedError(RequestError):
    """The server works, but cannot answer this request."""


class ForbiddenError(RefusedError):
    """HTTP 403, which a proxy's filter gives for one text, and some servers for a wrong key."""


class TooLongError(RefusedError):
    """The request does not fit the model's context."""
