"""Values that wait in a temporary file, so that memory does not grow with their number."""

import os
import pickle
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Spool(Generic[Value]):
    """Takes values in any order, and gives them back one at a time in the order of their ranks."""

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115 (it has no name, and goes with this object)
        self._offsets: dict[int, int] = {}

    def add(self, rank: int, value: Value) -> None:
        offset = self._file.seek(0, os.SEEK_END)
        pickle.dump(value, self._file)
        self._offsets[rank] = offset

    def __iter__(self) -> Iterator[Value]:
        for rank in sorted(self._offsets):
            self._file.seek(self._offsets[rank])
            yield pickle.load(self._file)
