"""The match of two bodies, which is found once, for every garment and hair."""

import numpy as np

from ...engine.match.match import Match, search
from ...engine.match.pins import Pins
from ...store.digest import digest
from . import record
from .bodies import Body, Recent

_matches = Recent[Match](2)


def pins_of(standard: Body, character: Body) -> Pins:
    pairs = record.pins(standard, character)
    return Pins(standard.surface.skin.welded[pairs[:, 0]], character.points[pairs[:, 1]])


def find(standard: Body, character: Body) -> Match:
    """The match that is kept, or else a new one. Nothing is written: `keep` does that."""
    pins = pins_of(standard, character)
    shapes = digest([standard.shape, character.shape, record.pins(standard, character), standard.uv, character.uv])
    key = digest([shapes, standard.rig_digest, character.rig_digest])

    def make() -> Match:
        points = record.match(character.obj, key)
        if points is None and not any(body.rigging and body.rigging.chosen for body in (standard, character)):
            points = record.match(character.obj, shapes)  # as releases kept it that did not look at rigs
        if points is None:
            points = search(standard.humanoid, character.humanoid, pins).astype(np.float32)
        return Match(key, standard.surface, points.astype(float))

    return _matches.get(key, make)


def keep(character: Body, match: Match) -> None:
    record.keep_match(character.obj, match.key, match.points)
