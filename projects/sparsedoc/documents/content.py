"""Where a document's bytes are: in a file that may change, or in memory."""

import hashlib
import io
from pathlib import Path
from typing import BinaryIO

from sparsedoc.common.errors import InputError
from sparsedoc.common.files import file_digest


class Content:
    """A document's bytes as they were when it was opened. It holds no open file.

    Attributes:
        name: what messages and results call the document.
        digest: the SHA-256 of the bytes.
    """

    def __init__(self, name: str, data: bytes | None = None) -> None:
        """Without `data`, `name` is the path of a file."""
        self.name = name
        self._location = Path(name).absolute() if data is None else data
        self._stamp: tuple[int, ...] = ()
        self.digest = hashlib.sha256(data).hexdigest() if data is not None else ""
        self.location()

    def location(self) -> Path | bytes:
        """Returns the path or the bytes. A file that no longer holds the same bytes is an error."""
        if isinstance(self._location, bytes):
            return self._location
        try:
            status = self._location.stat()
            stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            digest = self.digest if stamp == self._stamp else file_digest(self._location)
        except OSError as error:
            raise InputError(f"{self.name}: {error.strerror}") from error
        if self.digest not in ("", digest):
            raise InputError(f"{self.name}: has changed since it was opened; predict on it again")
        self.digest = digest
        self._stamp = stamp
        return self._location

    def open(self) -> BinaryIO:
        """Returns the bytes as an open file."""
        location = self.location()
        return io.BytesIO(location) if isinstance(location, bytes) else location.open("rb")
