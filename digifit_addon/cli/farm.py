"""--jobs and --scheduler: a verb's items of work, shared among other Blenders."""

import hashlib
import importlib
import json
import math
import secrets
import shutil
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy

from .. import api
from ..api import DigiFitError
from . import jobs
from .jobs import Job

MOST_JOBS = 256
_MOST_ITEMS = 16  # in one job, which bounds what an interruption loses
_PATIENCE = 5  # seconds for a scheduler to answer, and for it to have a worker


class Farm:
    def __init__(self, folder: Path, workers: int, submit: Callable[[Path], Future[str]]) -> None:
        self.folder, self.workers, self.submit = folder, workers, submit

    def run(
        self, kind: str, options: dict[str, object], items: Mapping[str, tuple[object, str]], failed: dict[str, str]
    ) -> dict[str, Any]:
        """Each item's result on the open file as it is now. Those that have none are noted in failed.

        items holds, by title, what the work is given and a digest of all else that its result depends on.
        """
        known = [jobs.version(), bpy.app.version_string, kind, options]
        keys = {t: hashlib.sha256(json.dumps([known, item]).encode()).hexdigest()[:32] for t, item in items.items()}
        todo = {key: items[title][0] for title, key in keys.items() if not (self.folder / key).exists()}
        if todo:
            name = secrets.token_hex(8)
            api.save_blend(scene := self.folder / f"{name}.blend")
            for key in todo:  # an earlier run was interrupted, which is no fault of theirs
                jobs.tries_of(self.folder, key).unlink(missing_ok=True)
            count = min(len(todo), self.workers * math.ceil(len(todo) / self.workers / _MOST_ITEMS))
            shares = (dict([*todo.items()][first::count]) for first in range(count))
            made = (Job(kind, bpy.app.version_string, scene.name, options, share) for share in shares)
            paths = [job.save(self.folder / f"{name}-{number}.json") for number, job in enumerate(made)]
            self._wait([*map(self.submit, paths)], [*todo], len(keys) - len(todo))
        results = {
            title: api.load_result(path) if (path := self.folder / key).exists() else f'"{title}" crashed Blender.'
            for title, key in keys.items()
        }
        failed |= {title: cause for title, cause in results.items() if isinstance(cause, str)}
        return {title: result for title, result in results.items() if not isinstance(result, str)}

    def _wait(self, running: list[Future[str]], keys: list[str], earlier: int) -> None:
        start, left, shown = time.monotonic(), keys, -1
        while True:
            ended = [future for future in running if future.done()]
            for future in ended:
                if cause := future.exception() or future.result():
                    raise DigiFitError("{}", cause)
            left = [key for key in left if not (self.folder / key).exists()]
            if (done := len(keys) - len(left)) != shown:
                shown, total = done, earlier + len(keys)
                more = f", about {(time.monotonic() - start) * len(left) / done:.0f} s left" if done and left else ""
                print(f"[{(earlier + done) / total:4.0%}] {earlier + done} of {total} done{more}", file=sys.stderr)
            if len(ended) == len(running):
                return
            time.sleep(0.05)


def state_of(args: Namespace) -> str:
    """A digest of the input file and of the options that say what to do with it."""
    options = {name: value for name, value in vars(args).items() if name not in ("jobs", "scheduler", "json")}
    return hashlib.sha256(ascii([jobs.version(), jobs.digest_of(args.file), options]).encode()).hexdigest()


@contextmanager
def _local(folder: Path, workers: int) -> Iterator[Farm]:
    threads = ThreadPoolExecutor(workers)
    try:
        yield Farm(folder, workers, lambda job: threads.submit(jobs.supervise, str(job), bpy.app.binary_path))
    finally:
        threads.shutdown(cancel_futures=True)


@contextmanager
def _on_dask(folder: Path, address: str) -> Iterator[Farm]:
    try:
        distributed = importlib.import_module("distributed")
    except ImportError:
        raise DigiFitError('--scheduler needs Dask: pip install "digifit[cluster]".') from None
    connected: Future[Any] = Future()

    def connect() -> None:
        try:
            connected.set_result(distributed.Client(address, timeout=_PATIENCE, set_as_default=False))
        except Exception as error:
            connected.set_exception(error)

    # Dask itself waits for ever on something that accepts the connection and then says nothing.
    threading.Thread(target=connect, daemon=True).start()
    try:
        client = connected.result(_PATIENCE + 2)
    except (OSError, ValueError, RuntimeError) as error:
        raise DigiFitError('The scheduler "{}" does not answer: {}', address, str(error) or "timed out") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE)
        except TimeoutError:
            raise DigiFitError('The scheduler "{}" has no workers.', address) from None
        for worker, version in client.run(jobs.version, on_error="return").items():
            if version != jobs.version():
                raise DigiFitError("The worker {} does not have this version of DigiFit ({}).", worker, version)
        workers = sum(client.nthreads().values())
        yield Farm(folder, workers, lambda job: client.submit(jobs.supervise, str(job), pure=False))


@contextmanager
def open_farm(args: Namespace, beside: Path) -> Iterator[Farm | None]:
    """None if this process is to do all. Results wait beside that file until the block has run to its end."""
    if args.jobs is not None and not 1 <= args.jobs <= MOST_JOBS:
        raise DigiFitError("--jobs must be a number from 1 to {}, not {}.", MOST_JOBS, args.jobs)
    if not (args.jobs or args.scheduler):
        yield None
        return
    folder = beside.absolute().with_name(f".{beside.name[:100]}.{args.verb}-parts")
    with _on_dask(folder, args.scheduler) if args.scheduler else _local(folder, args.jobs) as farm:
        yield farm
    shutil.rmtree(folder, ignore_errors=True)
