"""--scheduler: jobs on the workers of a Dask cluster. The extension, which makes no connections, lacks this file."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

from distributed import Client

from ..api import DigiFitError
from . import jobs
from .farm import Farm

_PATIENCE = 5  # seconds for a scheduler to answer, and for it to have its first worker
_OUTAGE = 30  # seconds in which workers that died may come back


def _connect(address: str) -> Client:
    connected: Future[Client] = Future()

    def connect() -> None:
        try:
            connected.set_result(Client(address, timeout=_PATIENCE, set_as_default=False))
        except Exception as error:
            connected.set_exception(error)

    # Dask itself waits for ever on something that accepts the connection and then says nothing.
    threading.Thread(target=connect, daemon=True).start()
    try:
        return connected.result(_PATIENCE + 2)
    except (OSError, ValueError, RuntimeError) as error:
        raise DigiFitError('The scheduler "{}" does not answer: {}', address, str(error) or "timed out") from None


@contextmanager
def open_cluster(folder: Path, address: str) -> Iterator[Farm]:
    def workers(patience: float) -> int:
        end = time.monotonic() + patience
        while True:
            try:
                threads: dict[str, int] = client.sync(client.scheduler.ncores, callback_timeout=_OUTAGE)
            except Exception:  # Dask has many ways to say so
                raise DigiFitError('The scheduler "{}" has stopped answering.', address) from None
            if threads:
                return sum(threads.values())
            if time.monotonic() > end:
                raise DigiFitError('The scheduler "{}" has no workers.', address)
            time.sleep(0.2)

    def submit(job: Path) -> Future[dict[str, bytes] | str]:
        future: Future[dict[str, bytes] | str] = client.submit(jobs.supervise, str(job), pure=False)
        return future

    with _connect(address) as client:
        yield Farm(folder, workers(_PATIENCE), submit, lambda: workers(_OUTAGE))
