"""What each bone of a humanoid stands for: by VRM data, its name or its place in the armature. Sides are told later."""

import re
from collections.abc import Mapping

import numpy as np

from ...geometry.mesh import Array, length
from .skeleton import Skeleton

ROLES = ("TRUNK", "HEAD", "UPPER_ARM", "FOREARM", "HAND", "THIGH", "SHIN", "FOOT", "THUMB", "FINGER", "NONE")
TRUNK, HEAD, UPPER_ARM, FOREARM, HAND, THIGH, SHIN, FOOT, THUMB, FINGER, NONE = range(len(ROLES))
UNKNOWN = -1
LIMBS = (UPPER_ARM, FOREARM, THIGH, SHIN)

# The first that matches wins. They cover Unreal, Mixamo, Rigify, Unity, VRoid, Daz, Character Creator, Biped and MMD.
_NAMES = (
    (NONE, r"\b(tail|ears?|wings?|horns?|hair|ponytail|antenna|antler|skirt|cape)\b|尻尾|しっぽ|耳|髪|羽|スカート"),
    (HAND, r"carpal|\bpalm\b"),
    (FOOT, r"foot|ankle|\btoes?\b|\bball\b|\bheel\b|tarsal|足首|つま先|足先"),
    (THUMB, r"thumb|親指"),
    (FINGER, r"finger|\b(index|middle|mid|ring|pinky|pinkie|little)\b|指"),
    (HAND, r"\bhand\b|wrist|手首"),
    (FOREARM, r"fore ?arm|low(er)? ?arm|arm low|elbow|ひじ|手捩"),
    (UPPER_ARM, r"up(per)? ?arm|\barm\b|shldr|腕"),
    (THIGH, r"thigh|up(per)? ?leg|leg up"),
    (SHIN, r"calf|\bshin\b|low(er)? ?leg|leg low|knee|ひざ"),
    (HEAD, r"\bhead\b|頭"),
    (TRUNK, r"spine|chest|pelvis|\bhips\b|neck|clavicle|breast|首|上半身|下半身"),
)
_LEG = r"\bleg\b|足"  # Mixamo's is the shin, and MMD's the thigh


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name.rpartition(":")[2])
    return re.sub(r"[\W\d_]+", " ", spaced).lower()


def leftness(name: str) -> int:
    """1 if the name says left, -1 if it says right."""
    words = _words(name)
    return bool(re.search(r"\b(l|left)\b|左", words)) - bool(re.search(r"\b(r|right)\b|右", words))


def is_eye(name: str) -> bool:
    return bool(re.search(r"\beye( ?ball)?\b|目", _words(name))) and not re.search("brow|lid|lash", _words(name))


def find(skeleton: Skeleton, areas: Array, centres: Array, up: Array, chosen: Mapping[str, str]) -> tuple[Array, Array]:
    """Each bone's role, and whether it has that of its own and not just from its parent.

    areas (B,) and centres (B, 3) are of the skin that each moves. chosen holds the artist's roles, by bone name.
    """
    used = skeleton.above(areas > 0)
    picked = np.array([ROLES.index(chosen[name]) if name in chosen else UNKNOWN for name in skeleton.names], int)
    own = _by_name(skeleton)
    if not all(((np.where(picked < 0, own, picked) == role).sum() > 1) for role in LIMBS):
        free = used & (_inherited(skeleton, np.where(picked < 0, own, picked)) != NONE)
        own = np.where(np.isin(own, (NONE, HEAD)), own, _by_place(skeleton, free, areas, centres, up))
    own = np.where(picked < 0, own, picked)
    roles = _inherited(skeleton, own)
    if (arms := (own == UPPER_ARM) & used).any():
        # The head is the bone over the shoulders that moves most skin. Rigify calls it a spine.
        shoulders = skeleton.heads[arms]
        over = (skeleton.heads @ up > (shoulders @ up).max()) & (roles == TRUNK) & (picked < 0)
        over &= length(np.cross(skeleton.heads - shoulders.mean(0), up)) < 0.3 * np.ptp(shoulders, axis=0).max()
        if not (own == HEAD).any() and over.any():
            head = int(np.where(over, areas, -1).argmax())
            own[over & (skeleton.heads @ up >= skeleton.heads[head] @ up)] = HEAD
            roles = _inherited(skeleton, own)
    return roles, own >= 0


def named(skeleton: Skeleton) -> Array:
    """Each bone's role, for an armature that has no skin to go by."""
    return _inherited(skeleton, _by_name(skeleton))


def _by_name(skeleton: Skeleton) -> Array:
    words = [*map(_words, skeleton.labels)]
    own = np.array([next((role for role, form in _NAMES if re.search(form, text)), UNKNOWN) for text in words], int)
    legs = np.array([bool(re.search(_LEG, text)) for text in words], bool) & (own < 0)
    own[legs] = SHIN if (own == THIGH).any() else THIGH
    for bone in np.flatnonzero(np.isin(own, (THUMB, FINGER))):  # a nose has a middle too
        if not np.isin(own[skeleton.line(bone)], (FOREARM, HAND)).any():
            own[bone] = UNKNOWN
    return own


def _inherited(skeleton: Skeleton, own: Array) -> Array:
    roles = np.r_[own, TRUNK]
    for bone in np.flatnonzero(own < 0):
        roles[bone] = roles[skeleton.parents[bone]]
    return roles[:-1]


def _by_place(skeleton: Skeleton, used: Array, areas: Array, centres: Array, up: Array) -> Array:
    """Legs are the chains that go lowest, and arms the others that go furthest to the side."""
    own, heads, moving = np.full(len(used), UNKNOWN), skeleton.heads, used & (areas > 0)
    if moving.sum() < 8:
        return own
    lines = [skeleton.line(bone) for bone in range(len(used))]
    levels, middle = np.r_[centres[moving], heads[moving]] @ up, np.average(centres[moving], 0, areas[moving])
    tall = max(np.ptp(levels), 1e-9)
    z, flat = (heads @ up - levels.min()) / tall, centres - middle - np.outer((centres - middle) @ up, up)
    low = moving & (z < 0.4) & (length(flat) < 0.3 * tall)
    if low.sum() < 2:
        return own
    across = np.linalg.eigh(np.cov(flat[low].T, aweights=areas[low], ddof=0))[1][:, 2]

    def below(bone: int) -> Array:
        return used & np.array([bone in line for line in lines])

    def nearest(line: list[int], place: Array) -> int:
        return line[int(length(heads[line] - place).argmin())]

    for sign in (1, -1):
        x = sign * (heads - middle) @ across / tall
        legs = [[bone for bone in lines[end] if x[bone] > 0.02] for end in np.flatnonzero(moving & (x > 0.02))]
        leg = min(legs, key=lambda line: (len(line) < 2, centres[line[-1]] @ up), default=[])
        if len(leg) < 2 or z[leg[-1]] > 0.4:
            return own
        ankle = next((bone for bone in leg[2:] if z[bone] < 0.33 * z[leg[0]]), None)
        shins = leg[1 : leg.index(ankle) if ankle else None]
        own[leg[0]], own[nearest(shins, heads[leg[0]] - 0.45 * z[leg[0]] * tall * up)] = THIGH, SHIN
        own[moving & (x > 0.02) & (z < 0.2 * z[leg[0]]) & ~below(leg[0])] = FOOT  # on the root, as an IK target
        if ankle:
            own[ankle] = FOOT

        free = moving & ~below(leg[0]) & (own < 0) & (z > 0.25)
        arm = [bone for bone in lines[int(np.where(free, x, -9).argmax())] if x[bone] > 0.02]
        if len(arm) < 2:
            return own
        tip = int(np.where(below(arm[0]) & moving, length(centres - heads[arm[0]]), -1).argmax())
        arm = lines[tip][lines[tip].index(arm[0]) :]
        spans = length(np.diff(np.r_[heads[arm], centres[[tip]]], axis=0))
        # A collarbone starts near the middle, or is much shorter than the bone after it.
        arm = arm[int(len(arm) > 3 and (x[arm[0]] < 0.06 or spans[0] < 0.6 * spans[1])) :]
        if len(arm) < 2:
            return own
        own[arm[0]] = UPPER_ARM
        if len(arm) == 2:
            own[arm[1]] = FOREARM
            continue
        wrist = nearest(arm[2:], 0.24 * heads[arm[0]] + 0.76 * centres[tip])
        own[wrist], own[nearest(arm[1 : arm.index(wrist)], (heads[arm[0]] + heads[wrist]) / 2)] = HAND, FOREARM
        beside = used & (skeleton.parents == skeleton.parents[wrist]) & (length(heads - heads[wrist]) < 0.01 * tall)
        hand = np.flatnonzero(below(skeleton.parents[wrist] if beside.sum() > 2 else wrist))  # it may have no hand bone
        forks = [kids for bone in hand if len(kids := np.flatnonzero(used & (skeleton.parents == bone))) > 1]
        for fingers in forks[:1]:
            reach = [length(centres[below(finger)] - heads[wrist]).max() for finger in fingers]
            own[fingers] = np.where(np.arange(len(fingers)) == np.argmin(reach), THUMB, FINGER)
    return own
