"""All that a bake makes of one layer. None of it depends on another garment.

Each encoding has one place: store/bakes.py for .blend files, export/points.py for packages, and store/pickling.py
for workers.
"""

from dataclasses import dataclass
from typing import NamedTuple

from ...geometry.mesh import Array
from ..projection import Projection
from ..squeeze import Baggy
from .maps import Maps
from .proxy import Proxy


class Rises(NamedTuple):
    """How far shape keys lift a garment off the skin: per vertex, in metres, against the shape that was baked."""

    by_key: dict[str, Array]
    base: Array  # with every key at 0


@dataclass
class Bake:
    projection: Projection
    maps: Maps | None = None  # of a garment that covers
    proxy: Proxy | Baggy | None = None  # of one with loose cloth
    rises: Rises | None = None  # of one with the body's shape keys
    misfit: str = ""  # why it is not where the body is
