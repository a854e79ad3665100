"""Writing files so that a failure leaves the old one, under names that stay in their folder."""

import os
import re
import tempfile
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
            draft.touch()  # fails now, with the system's own words, if the folder is read-only
            draft.unlink()
            yield draft
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise DigiFitError('"{}" cannot be written: {}.', path, error.strerror) from None


@contextmanager
def filling(folder: Path, last: str) -> Iterator[Path]:
    """A folder to write to, whose files move into `folder` if all goes well, `last` last."""
    try:
        if folder.is_file():
            raise DigiFitError('"{}" is a file, not a folder.', folder)
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".digifit-", dir=folder if folder.is_dir() else folder.parent) as name:
            draft = Path(name) / "draft"
            draft.mkdir()
            yield draft
            if not folder.exists():
                draft.rename(folder)
            for path in sorted(filter(Path.is_file, draft.rglob("*")), key=lambda path: path.name == last):
                target = folder / path.relative_to(draft)
                target.parent.mkdir(exist_ok=True)
                path.replace(target)
    except OSError as error:
        raise DigiFitError('"{}" cannot be written: {}.', folder, error.strerror) from None


def write(path: Path, contents: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(contents)


def stem(number: int, name: str) -> str:
    """A file name for a user's text. The number keeps it unique and never a reserved word."""
    return f"{number:03}-" + re.sub(r"[^\w-]+", "_", name)[:48]
