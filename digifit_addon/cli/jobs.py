"""A job: some items of work on one .blend file, done by a Blender of its own, here or on a Dask worker.

All that is known of an item is in files beside the job's: its result, and a mark for each time it was begun. So a
crash costs only what was under way. Nothing here needs bpy, and a Dask worker never loads it.
"""

import hashlib
import json
import platform
import subprocess
import sys
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from .outcome import BAD_INPUT

PACKAGE = Path(__file__).resolve().parent.parent
VERB = "work"
MOST_TRIES = 3  # among others, then twice alone


@cache
def version() -> str:
    """Of the source itself: results must not depend on where they were made."""
    texts = (path.read_text(encoding="utf-8") for path in sorted(PACKAGE.rglob("*.py"), key=Path.as_posix))
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:12]


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass
class Job:
    kind: str  # a key of work.KINDS
    digifit: str
    blender: str
    file: str  # in the job's folder
    options: dict[str, Any]
    items: dict[str, Any]  # by the name of the file that takes the result

    @classmethod
    def load(cls, path: Path) -> "Job":
        return cls(**json.loads(path.read_bytes()))

    def save(self, path: Path) -> Path:
        path.write_text(json.dumps(asdict(self)))
        return path

    def left(self, folder: Path) -> dict[str, int]:
        """The items with no result, and how often each has been begun."""
        marks = {key: tries_of(folder, key) for key in self.items if not (folder / key).exists()}
        return {key: mark.stat().st_size if mark.exists() else 0 for key, mark in marks.items()}


def tries_of(folder: Path, key: str) -> Path:
    return folder / f"{key}.tries"


def supervise(file: str, blender: str = "") -> dict[str, bytes] | str:
    """Run Blenders until every item has a result or has used up its tries. Returns the results, or why it cannot run.

    They are handed over, since a network disk may deny for a minute that another machine's new file exists.
    """
    path, script = Path(file), str(PACKAGE / "run.py")
    try:
        job = Job.load(path)
    except OSError as error:
        return f'A worker cannot read "{path}": {error.strerror}. It needs the folder under the same name.'
    if job.digifit != version():
        return f"The worker on {platform.node()} does not have this version of DigiFit."
    wheel = [sys.executable, "-c", f"from {PACKAGE.name}.cli import script; script()"]
    command = [*([blender, "-b", "--factory-startup", "-Y", "-P", script, "--"] if blender else wheel), VERB, file]
    idle = 0
    while min((before := job.left(path.parent)).values(), default=MOST_TRIES) < MOST_TRIES:
        ended = subprocess.run(
            command, cwd=PACKAGE.parent, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace"
        )
        idle = idle + 1 if job.left(path.parent) == before else 0
        if ended.returncode == BAD_INPUT or idle == MOST_TRIES:
            said = ended.stderr.strip().splitlines() or [f"exit code {ended.returncode}"]
            ours = [line.removeprefix("digifit: ") for line in said if line.startswith("digifit: ")]
            return f"A worker cannot do its work: {(ours or said)[-1]}"
    return {key: (path.parent / key).read_bytes() for key in job.items if key not in before}
