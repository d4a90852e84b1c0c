"""The library's errors as exceptions."""

from collections.abc import Sequence


class Error(Exception):
    """A failure in the library. The message names the thing, the cause and any cure."""


class InputError(Error, ValueError):
    """An argument or a file that is wrong, damaged, unsupported or past a limit."""


class NotFoundError(Error, FileNotFoundError):
    """A file, folder or name that does not exist."""


class StorageError(Error, OSError):
    """The operating system or a server refused: no permission, no space, a bad disk or network."""


class BadImagesError(InputError):
    """Images that `prepare` cannot use. `files` has each one's name and the reason."""

    files: Sequence[tuple[str, str]] = ()


_BY_CODE: dict[int, type[Error]] = {1: NotFoundError, 2: StorageError, 7: Error}  # millrace::errc

for _kind in (Error, InputError, NotFoundError, StorageError, BadImagesError):
    _kind.__module__ = "millrace"  # For tracebacks.


def error_for(code: int, message: str, files: list[tuple[str, str]] | None) -> Error:
    if files is None:
        return _BY_CODE.get(code, InputError)(message)
    error = BadImagesError(message)
    error.files = files
    return error
