"""The one way to write files: whole or not at all, and under names that stay in their folder.

A result is made under a draft's name beside its place, and then renamed. Each run holds a lock for as long as
it has drafts, which is how a later run tells those of a killed run from those of a running one.
"""

import errno
import os
import re
import secrets
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import IO

from ..errors import DigiFitError

_PREFIX, _LOCK = ".digifit-", ".lock"
_SPARE_BYTES = 1 << 16

if sys.platform == "win32":
    import msvcrt

    def _lock(file: IO[bytes], wait: bool) -> None:
        file.seek(0)
        msvcrt.locking(file.fileno(), msvcrt.LK_LOCK if wait else msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _lock(file: IO[bytes], wait: bool) -> None:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))


def _discard(lock: Path) -> None:
    """Delete a lock that nobody holds, and its drafts."""
    with lock.open("r+b") as file:
        _lock(file, wait=False)
    lock.unlink()
    _delete_drafts(lock)


def _delete_drafts(lock: Path) -> None:
    for draft in lock.parent.glob(f"{lock.stem}-*"):
        shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


@contextmanager
def _draft(folder: Path, ending: str = "") -> Iterator[Path]:
    """A free name in the folder. Whatever begins with it is deleted afterwards."""
    folder.mkdir(parents=True, exist_ok=True)
    for lock in folder.glob(f"{_PREFIX}*{_LOCK}"):
        with suppress(OSError):  # it is held
            if lock.stat().st_size:  # one that is still empty is about to be
                _discard(lock)
    lock = folder / f"{_PREFIX}{secrets.token_hex(8)}{_LOCK}"
    try:
        with lock.open("xb", buffering=0) as file:
            with suppress(OSError):  # where nothing can be locked, nothing is discarded either
                _lock(file, wait=True)
            file.write(b"DigiFit is writing here\n")
            try:
                yield folder / f"{lock.stem}-draft{ending}"
            finally:
                _delete_drafts(lock)
    finally:
        with suppress(OSError):
            lock.unlink()


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DigiFitError('"{}" cannot be written: {}.', path, error.strerror or error) from None


def _target(path: Path, folder: bool = False) -> Path:
    """Where a symbolic link leads. Renaming would replace a read-only file too, so that is refused here."""
    target = Path(os.path.realpath(path))
    with suppress(FileNotFoundError):
        mode = target.stat().st_mode
        if folder and not stat.S_ISDIR(mode):
            raise DigiFitError('"{}" is a file, not a folder.', path)
        if not (folder or stat.S_ISREG(mode)):
            raise DigiFitError('"{}" is not a file.', path)
        # Windows marks folders as read-only for other purposes.
        if not (mode & 0o222 and os.access(target, os.W_OK)) and not (folder and sys.platform == "win32"):
            raise DigiFitError('"{}" is read-only.', path)
    return target


def _settle(draft: Path) -> None:
    """Get it onto the disk. Blender can report success on a full one, so see that there was room to spare."""
    with draft.open("r+b") as file:
        size = file.seek(0, os.SEEK_END)
        file.write(bytes(_SPARE_BYTES))
        file.flush()
        file.truncate(size)
        os.fsync(file.fileno())


def _put(draft: Path, target: Path, backups: int = 0) -> None:
    with suppress(OSError):  # there is none yet, or the file system has no permissions
        shutil.copymode(target, draft)
    if backups and target.exists():
        names = [target, *(target.with_name(f"{target.name}{number + 1}") for number in range(backups))]
        for newer, older in reversed([*pairwise(names)]):
            with suppress(FileNotFoundError):
                newer.replace(older)
    draft.replace(target)


@contextmanager
def replacing(path: Path, backups: int = 0) -> Iterator[Path]:
    """A name beside `path` to write to, which takes its place if all goes well. Backups are numbered as Blender's."""
    with _naming(path):
        target = _target(path)
        with _draft(_target(target.parent, folder=True), path.suffix.lower()) as draft:
            yield draft
            _settle(draft)
            _put(draft, target, backups)


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """A folder for this run alone: this one, with what an interrupted run left in it, unless a live run has it."""
    with _naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
        lock = (folder / _LOCK).open("ab")
    try:
        try:
            _lock(lock, wait=False)
        except OSError:
            folder = folder.with_name(f"{folder.name}-{secrets.token_hex(8)}")
            folder.mkdir()
        yield folder
    finally:
        lock.close()
        with suppress(OSError):  # unless work is left in it
            if {path.name for path in folder.iterdir()} <= {_LOCK}:
                shutil.rmtree(folder)


@contextmanager
def filling(folder: Path, last: str, earlier: Iterable[str] = ()) -> Iterator[Path]:
    """A folder to write to, whose files move into `folder` if all goes well, `last` last.

    earlier names the files that were written there before. Those that are not written again are deleted.
    """
    with _naming(folder):
        home = _target(folder, folder=True)
        with _draft(home if home.is_dir() else _target(home.parent, folder=True)) as draft:
            draft.mkdir()
            yield draft
            names = [path.relative_to(draft) for path in draft.rglob("*") if path.is_file()]
            targets = {name: _target(home / name) for name in sorted(names, key=lambda name: name == Path(last))}
            if not home.exists():
                with suppress(OSError):  # another run has just made it
                    draft.rename(home)
                    return
            for name, target in targets.items():
                target.parent.mkdir(parents=True, exist_ok=True)
                try:
                    _put(draft / name, target)
                except OSError as error:
                    if error.errno != errno.EXDEV:
                        raise
                    write(target, (draft / name).read_bytes())  # a link leads to another disk
            _delete_inside(home, earlier, kept=targets.values())


def _delete_inside(folder: Path, names: Iterable[str], kept: Iterable[Path]) -> None:
    """The names come from a file that anyone may have edited, so none may lead out of the folder."""
    # By identity: on some disks, names that differ in case are one file.
    new = {path.stat().st_ino for path in kept}
    for name in names:
        with suppress(OSError, ValueError):
            path = (folder / name).parent.resolve() / Path(name).name
            if path.is_relative_to(folder) and path.is_file() and path.stat().st_ino not in new:
                path.unlink()
                if path.parent != folder:
                    path.parent.rmdir()  # if that was its last file


def write(path: Path, contents: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(contents)


def stem(number: int, name: str) -> str:
    """A file name for a user's text. The number keeps it unique and never a reserved word."""
    return f"{number:03}-" + re.sub(r"[^\w-]+", "_", name)[:48]


def as_text(name: str) -> str:
    """A file's name as Blender can store it, also if its bytes are not UTF-8."""
    return name.encode(errors="surrogateescape").decode(errors="replace")
