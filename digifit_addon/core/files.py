"""Writing files so that a failure leaves the old one, under names that stay in their folder."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import DigiFitError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A name beside `path` to write to, which takes its place if all goes well."""
    draft = path.parent / f".digifit-{os.getpid()}{path.suffix.lower()}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch()
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise DigiFitError(f'"{path}" cannot be written: {error.strerror}.') from None


def write(path: Path, contents: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(contents)


def stem(number: int, name: str) -> str:
    """A file name for a user's text. The number keeps it unique and never a reserved word."""
    return f"{number:03}-" + re.sub(r"[^\w-]+", "_", name)[:48]
