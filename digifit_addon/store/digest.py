"""Short, stable digests of arrays and plain values."""

import hashlib
from collections.abc import Iterable

import numpy as np


def digest(items: Iterable[object]) -> str:
    state_of = hashlib.sha256()
    for item in items:
        state_of.update(
            np.ascontiguousarray(item).tobytes() if isinstance(item, np.ndarray | np.generic) else repr(item).encode()
        )
    return state_of.hexdigest()[:24]
