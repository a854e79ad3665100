"""Which of an avatar's pieces are skin, face parts, hair and clothes.

The face and the hands say what skin looks like. Clothes lie over other things, and skin over nothing.
"""

from functools import cached_property

import numpy as np

from ...geometry.mesh import Array, components, length, spiral, sum_by, unit
from ..match.anatomy import HAND, UPPER_ARM
from ..match.patches import sides
from .avatar import CLOTHES, FACE, HAIR, SKIN, Avatar, Cloud, sample, unlikeness

SAMPLES = 16_000
DEEPEST = 4  # surfaces that a ray is followed through
LEAST_SKIN = 0.0015  # square metres: a smaller patch of the skin's colour is a print
ON_FACE, IN_FACE = 0.008, 0.03  # how near the face a brow lies, and an eye or a tongue


def pieces_of(avatar: Avatar, within: Array) -> Array:
    """(T,) numbers for what is connected and has one label (T,), seams or not."""
    keys = avatar.twin[avatar.triangles].astype(np.int64) * (within.max() + 1) + within[:, None]
    corners = np.unique(keys.ravel(), return_inverse=True)[1].reshape(-1, 3)
    return np.unique(components(corners.max() + 1, sides(corners))[corners[:, 0]], return_inverse=True)[1]


def welds(avatar: Avatar, labels: Array) -> Array:
    """Pairs (P, 2) of labels (T,) that share several vertices."""
    found = np.unique(np.c_[avatar.twin[avatar.triangles].ravel(), np.repeat(labels, 3)], axis=0)
    pairs = np.c_[found[:-1, 1], found[1:, 1]][found[:-1, 0] == found[1:, 0]]
    pairs, counts = np.unique(pairs, axis=0, return_counts=True) if len(pairs) else (pairs, pairs[:, 0])
    return pairs[counts > 2]


class Sorter:
    """An avatar's pieces, with what lies beneath some samples of each."""

    def __init__(self, avatar: Avatar, pieces: Array, cloud: Cloud) -> None:
        self.avatar, self.pieces, self.cloud, self.count = avatar, pieces, cloud, int(pieces.max()) + 1
        areas = avatar.areas * np.where(avatar.solid, 1, 0.01) + 1e-14
        self.rows, self.weights = sample(areas, pieces, SAMPLES)
        self.owner, self.areas = pieces[self.rows], np.bincount(pieces, areas)
        self.material = avatar.materials[np.unique(pieces, return_index=True)[1]]
        self.hints = avatar.hints[self.material]

    @classmethod
    def of(cls, avatar: Avatar) -> "Sorter":
        whole = cls(avatar, pieces_of(avatar, avatar.materials), Cloud(avatar, avatar.solid))
        bare = whole._bare_islands()
        return cls(avatar, pieces_of(avatar, 2 * avatar.materials + bare), whole.cloud) if bare.any() else whole

    def share(self, values: Array) -> Array:
        """The mean of the samples' values over each piece."""
        return np.bincount(self.owner, values * self.weights, self.count) / self.areas

    @cached_property
    def beneath(self) -> Array:
        """For each sample, the first other piece on the way to its bone, or -1."""
        points = self.avatar.centres[self.rows]
        ways = self.avatar.bones_under(self.rows) - points
        passed = np.r_[self.pieces, -1][self.cloud.through(points, unit(ways), length(ways), DEEPEST)]
        other = passed != self.owner[:, None]
        return np.where(other.any(1), passed[np.arange(len(points)), other.argmax(1)], -1)

    @cached_property
    def face(self) -> tuple[int, Array] | None:
        """The innermost piece that closes the front of the head, and its colour."""
        ways = spiral(160, 0.35)[:, [0, 2, 1]] * (1, -1, 1)
        ways = ways[ways[:, 2] < 0.55]
        hits = self.cloud.through(np.tile(self.avatar.skull, (len(ways), 1)), ways, np.full(len(ways), 1.0), 8)
        ray, depth = np.nonzero(hits >= 0)
        triangles = hits[ray, depth]
        piece = self.pieces[triangles]
        first = np.unique(ray * self.count + piece, return_index=True)[1]
        seen = np.bincount(piece[first], minlength=self.count) / len(ways)
        seen *= np.select([self.hints == SKIN, self.hints >= FACE], [1.3, 0.7], 1)
        if seen.max() < 0.45:
            return None
        rivals = np.flatnonzero(seen > 0.8 * seen.max())
        best = min(rivals, key=lambda rival: depth[first][piece[first] == rival].mean())
        outermost = np.unique(ray[piece == best][::-1], return_index=True)[1]  # not the inside of its mouth
        return int(best), np.median(self.avatar.colours[triangles[piece == best][::-1][outermost]], axis=0)

    def _bare_islands(self) -> Array:
        """(T,) skin that is welded to a garment of the same material: a limb that comes out of a cuff."""
        avatar = self.avatar
        if not self.face:
            return np.zeros(len(self.pieces), bool)

        def mean(labels: Array, values: Array) -> Array:
            return (np.bincount(labels, values * avatar.areas) / np.bincount(labels, avatar.areas).clip(1e-14))[labels]

        bare = mean(avatar.islands, unlikeness(avatar.colours, self.face[1]) < 1) > 0.7
        bare |= avatar.on_head & (self.pieces == self.face[0])
        patches = pieces_of(avatar, 2 * avatar.materials + bare)
        areas = np.bincount(patches, avatar.areas)
        flatness = length(sum_by(patches, avatar.normals * avatar.areas[:, None], len(areas))) / areas.clip(1e-14)
        bare &= ((areas > LEAST_SKIN) & (flatness < 0.6))[patches]
        return bare & (mean(self.pieces, bare) < 0.5) & (self.hints != SKIN)[self.pieces]

    def _hands(self) -> list[tuple[int, Array]]:
        """The innermost piece on each hand, and its colour there."""
        found = []
        for hand in HAND:
            there = (self.avatar.parts[self.rows] == hand) & self.avatar.solid[self.rows]
            areas = np.bincount(self.owner, self.weights * (there & (self.beneath < 0)), self.count)
            if areas.max() > LEAST_SKIN:
                piece = int(areas.argmax())
                found.append((piece, np.median(self.avatar.colours[self.rows[there & (self.owner == piece)]], axis=0)))
        return found

    def _alike(self, tones: list[Array]) -> Array:
        """The share of each piece that has one of these colours."""
        colours, found = self.avatar.colours[self.rows], np.zeros(len(self.rows), bool)
        for tone in tones:
            found |= unlikeness(colours, tone) < 1
        return self.share(found)

    def _face_parts(self) -> Array:
        """Eyes, teeth and a tongue are in the face. Brows, lashes and a beard lie on it, or move with it."""
        avatar, rows = self.avatar, self.rows
        if not self.face:
            return self.hints == FACE
        face, points = self.pieces == self.face[0], avatar.centres[rows]
        head = avatar.centres[face & avatar.on_head] if (face & avatar.on_head).any() else avatar.centres[face]
        size = max(1.0, float(np.ptp(head[:, 0])) / 0.2)
        head_on = (avatar.on_head[rows] | (length(points - avatar.skull) < 0.15 * size)) & (self.owner != self.face[0])
        skull, away = Cloud(avatar, face), np.full(len(rows), np.inf)
        away[head_on] = length(skull.nearest(points[head_on])[1] - points[head_on]) / size
        front = head_on & (points[:, 1] < avatar.skull[1] + 0.01)
        under_hairline = points[:, 2] < avatar.skull[2] + 0.7 * (head[:, 2].max() - avatar.skull[2])
        within = self.share(front & (away < IN_FACE)) > 0.85
        sunk = self.share(self.beneath == self.face[0]) < 0.25
        sunk &= self.share(np.abs(points[:, 0] - avatar.skull[0]) < 0.4 * np.ptp(head[:, 0])) > 0.9
        sunk &= self.share(under_hairline & (away < IN_FACE / 2)) > 0.6
        moving = self.share(avatar.morphs[avatar.triangles[rows]].any(1)) > 0.3
        lying = self.share((away < ON_FACE) & under_hairline) > 0.9
        inside = np.zeros(len(rows), bool)
        inside[head_on] = skull.cast(points[head_on], unit(points[head_on] - avatar.skull), 0.15 * size)[0] >= 0
        inside &= self.beneath != self.face[0]
        found = (
            (within & (sunk | moving | lying) | (self.share(inside) > 0.7))
            & (self.areas < 0.04 * size**2)
            & (self.hints < HAIR)
        )
        return found | ((self.hints == FACE) & (self.share(avatar.on_head[rows]) > 0.5))

    @cached_property
    def _sorted(self) -> tuple[Array, Array | None]:
        avatar, material, face_parts = self.avatar, self.material, self._face_parts()
        covering = (self.beneath >= 0) & ~np.r_[face_parts, False][self.beneath]
        over, sure, tones = self.share(covering), np.zeros(self.count, bool), []
        if self.face:
            sure[self.face[0]], tones = True, [self.face[1]]

        def pure() -> Array:
            """The pieces whose material is one of the skin's, and holds nothing that is worn over that."""
            other = ~sure & ~face_parts & (self._alike(tones) < 0.5)
            worn = other & (self.share(np.r_[sure | ~other & ~face_parts, False][self.beneath]) > 0.02)
            mixed = np.bincount(material, self.areas * worn) > 0.02 * np.bincount(material, self.areas)
            mixed |= np.bincount(material, self.areas * other) > 0.7 * self.areas.sum()
            return np.isin(material, material[sure]) & ~mixed[material]

        arms = self.share(np.isin(avatar.parts[self.rows], UPPER_ARM))
        for piece, tone in self._hands():  # or a glove, with no hand in it
            tolerance = 2 if self.hints[piece] < HAIR else 1
            like_face = unlikeness(tone, self.face[1]) < tolerance if self.face else self.hints[piece] < HAIR
            hinted, whole_arm = self.hints[piece] == SKIN, self.hints[piece] < HAIR and arms[piece] > 0.03
            if like_face or hinted or whole_arm or pure()[piece]:
                sure[piece] = True
                tones.append(tone)
        alike = self._alike(tones)
        # A garment that has the skin's colour all over gives itself away at its hems.
        plain = np.bincount(material, alike * self.areas) > 0.6 * np.bincount(material, self.areas)
        most_over = np.where(plain[material] & ~np.isin(material, material[sure]), 0.03, 0.15)
        most_over[self.hints >= HAIR] = 0.005
        named = (self.hints == SKIN) & np.isin(material, material[sure])
        skin = sure | (pure() & (over < 0.5)) | (named & (over < 0.25))
        skin |= (alike > 0.6) & (over < most_over) & (self.share(self._swinging) < 0.3)
        pairs = welds(avatar, self.pieces)
        for one, other in (pairs.T, pairs.T[::-1]):  # nails and lips
            skin[one[skin[other] & (self.areas[one] < 0.004) & (over[one] < 0.1) & (self.hints[one] < HAIR)]] = True
        # What is left of a material that is nearly all on the face goes with that.
        facial = np.bincount(material, self.areas * face_parts) / np.bincount(material, self.areas).clip(1e-14)
        face_parts = (face_parts | (facial[material] > 0.6)) & ~sure & ((self.hints == FACE) | (alike < 0.6) | ~skin)
        skin |= ~face_parts & pure() & (self.share(avatar.on_head[self.rows]) > 0.9)
        return np.select([face_parts, skin], [FACE, SKIN], CLOTHES), tones[-1] if tones else None

    @property
    def _swinging(self) -> Array:
        return self.avatar.swinging[self.avatar.triangles[self.rows]].mean(1)

    @property
    def kinds(self) -> Array:
        """For each piece: SKIN, FACE or CLOTHES. Hair is told from the clothes once they are grouped."""
        return self._sorted[0]
