"""A column of strings in two arrays, which can be mapped from disk and shared between processes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Strings:
    """A read-only list of strings. A selection of it shares the content of the whole."""

    content: np.ndarray  # UTF-8 bytes
    spans: np.ndarray  # (strings, 2) start and end in `content`

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Strings":
        """Builds a column from text."""
        # File names need not be valid Unicode.
        return cls.of_bytes([string.encode(errors="surrogateescape") for string in strings])

    @classmethod
    def of_bytes(cls, encoded: Sequence[bytes]) -> "Strings":
        """Builds a column from strings that are already UTF-8."""
        lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
        ends = lengths.cumsum()
        return cls(np.frombuffer(b"".join(encoded), np.uint8), np.stack([ends - lengths, ends], axis=1))

    def __len__(self) -> int:
        return len(self.spans)

    def __getitem__(self, index: int) -> str:
        start, end = self.spans[index]
        return self.content[start:end].tobytes().decode(errors="surrogateescape")

    def __iter__(self) -> Iterator[str]:
        content = self.content.data
        for start, end in zip(*self.spans.T.tolist(), strict=True):
            yield str(content[start:end], errors="surrogateescape")

    def take(self, indices: np.ndarray) -> "Strings":
        """Returns the strings at these indices."""
        return Strings(self.content, self.spans[indices])
