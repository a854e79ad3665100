"""--jobs and --scheduler: a verb's items of work, shared among other Blenders."""

import hashlib
import importlib
import json
import math
import os
import secrets
import shutil
import sys
import time
from argparse import Namespace
from asyncio import CancelledError
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from .. import api, services
from ..api import DigiFitError
from . import jobs
from .jobs import Job

MOST_JOBS = 256
_MOST_ITEMS = 16  # in one job, which bounds what an interruption loses


@dataclass
class Farm:
    folder: Path
    workers: int
    submit: Callable[[Path], Future[dict[str, bytes] | str]]
    watch: Callable[[], object] = lambda: None  # raises if the workers are lost
    lost: DigiFitError | None = None

    def run(
        self, kind: str, options: dict[str, object], items: Mapping[str, tuple[object, str]], failed: dict[str, str]
    ) -> dict[str, Any]:
        """Each item's result on the open file as it is now. Those that have none are noted in failed.

        items holds, by title, what the work is given and a digest of all else that its result depends on.
        """
        if self.lost:
            raise self.lost
        known = [jobs.version(), bpy.app.version_string, kind, options]
        keys = {t: hashlib.sha256(json.dumps([known, item]).encode()).hexdigest()[:32] for t, item in items.items()}
        made = {key: (self.folder / key).read_bytes() for key in self._finished(keys.values())}
        if todo := {key: items[title][0] for title, key in keys.items() if key not in made}:
            name = secrets.token_hex(8)
            api.save_blend(scene := self.folder / f"{name}.blend")
            for key in todo:  # an earlier run was interrupted, which is no fault of theirs
                jobs.tries_of(self.folder, key).unlink(missing_ok=True)
            count = min(len(todo), self.workers * math.ceil(len(todo) / self.workers / _MOST_ITEMS))
            shares = (dict([*todo.items()][first::count]) for first in range(count))
            new = (Job(kind, jobs.version(), bpy.app.version_string, scene.name, options, share) for share in shares)
            paths = [job.save(self.folder / f"{name}-{number}.json") for number, job in enumerate(new)]
            try:
                made |= self._results(paths, [*keys.values()], len(made))
            except DigiFitError as error:
                self.lost = DigiFitError("{} Finished work is kept: run the same command to go on.", error)
                raise self.lost from None
        results = {
            title: services.load_result(self.folder / key, made[key]) if key in made else f'"{title}" crashed Blender.'
            for title, key in keys.items()
        }
        failed |= {title: cause for title, cause in results.items() if isinstance(cause, str)}
        return {title: result for title, result in results.items() if not isinstance(result, str)}

    def _finished(self, keys: Iterable[str]) -> set[str]:
        """By listing: a network disk would remember that a name which was asked for is missing."""
        return {*os.listdir(self.folder)}.intersection(keys)  # noqa: PTH208

    def _results(self, paths: list[Path], keys: list[str], earlier: int) -> dict[str, bytes]:
        start, shown, made = time.monotonic(), -1, dict[str, bytes]()
        try:
            running = [*map(self.submit, paths)]
            while running:
                time.sleep(0.1)
                self.watch()
                for future in [future for future in running if future.done()]:
                    running.remove(future)
                    if isinstance(result := future.result(), str):
                        raise DigiFitError("{}", result)
                    made |= result
                if (done := len({*made, *self._finished(keys)})) != shown:
                    shown, left, each = done, len(keys) - done, (time.monotonic() - start) / max(done - earlier, 1)
                    more = f", about {each * left:.0f} s left" if left and done > earlier else ""
                    print(f"[{done / len(keys):4.0%}] {done} of {len(keys)} done{more}", file=sys.stderr)
        except DigiFitError:
            raise
        except (Exception, CancelledError) as error:  # whatever befell a worker, or the way to it
            self.watch()
            raise DigiFitError("A job was lost ({}).", repr(error)) from None
        return made


def _options(args: Namespace) -> str:
    options = {name: value for name, value in vars(args).items() if name not in ("jobs", "scheduler", "json")}
    return hashlib.sha256(ascii(options).encode()).hexdigest()


def state_of(args: Namespace) -> str:
    """A digest of the input file and of the options that say what to do with it."""
    return hashlib.sha256(f"{jobs.version()} {jobs.digest_of(args.file)} {_options(args)}".encode()).hexdigest()


@contextmanager
def _local(folder: Path, workers: int) -> Iterator[Farm]:
    threads = ThreadPoolExecutor(workers)
    try:
        yield Farm(folder, workers, lambda job: threads.submit(jobs.supervise, str(job), bpy.app.binary_path))
    finally:
        threads.shutdown(cancel_futures=True)


def _cluster(folder: Path, address: str) -> AbstractContextManager[Farm]:
    try:
        cluster = importlib.import_module(".cluster", __package__)
    except ImportError:
        raise DigiFitError("--scheduler needs DigiFit's Python package with Dask. See Batch in the manual.") from None
    farm: AbstractContextManager[Farm] = cluster.open_cluster(folder, address)
    return farm


@contextmanager
def open_farm(args: Namespace, beside: Path) -> Iterator[Farm | None]:
    """None if this process is to do all. Results wait beside that file until the block has run to its end."""
    if args.jobs is not None and not 1 <= args.jobs <= MOST_JOBS:
        raise DigiFitError("--jobs must be a number from 1 to {}, not {}.", MOST_JOBS, args.jobs)
    if not (args.jobs or args.scheduler):
        yield None
        return
    job = args.verb if args.output else f"{args.verb}-{_options(args)[:8]}"
    with services.scratch(beside.absolute().with_name(f".{beside.name[:100]}.{job}-parts")) as folder:
        with _cluster(folder, args.scheduler) if args.scheduler else _local(folder, args.jobs) as farm:
            yield farm
        if not farm.lost:
            shutil.rmtree(folder, ignore_errors=True)
