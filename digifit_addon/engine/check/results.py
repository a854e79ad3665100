"""What a check found, and the words for it. No bpy."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from ...geometry.mesh import Array
from . import misfit
from .blemishes import Patch
from .pictures import Mark

POKES, HOLES, HAIR, UNBAKED, UNFITTED = "POKES", "HOLES", "HAIR", "UNBAKED", "UNFITTED"
DENT = "DENT"
CLASHES = POKES, HOLES, HAIR, UNBAKED, UNFITTED, DENT  # between two layers. The other kinds are of one garment
ASTRAY, CRUMPLED, TANGLED = "ASTRAY", "CRUMPLED", "TANGLED"  # of a refit
_MEND = "Look over Bone Roles or pin the match before the next fit, or shape it by hand."
# By kind of fault: the cause and the remedy.
_TEXTS = {
    misfit.FLOATS: (
        "{garment} floats off the body.",
        "Move it onto the body, or press Follow Body if it stays behind in poses. "
        "If it is meant to, turn off Hide What Is Under.",
    ),
    misfit.MISSES: (
        "{garment} misses a limb: a sleeve or leg of it is empty.",
        "Refit it to this body's rest pose, or press Follow Body if it stays behind in poses.",
    ),
    misfit.DEEP: (
        "{garment} lies over 8 cm under the skin, too deep to be fitted.",
        "Refit it to this body, or press Follow Body if it lacks the body's weights or shape keys.",
    ),
    ASTRAY: ("{garment} landed on the wrong part of the body when it was fitted.", _MEND),
    CRUMPLED: ("{garment} was crumpled when it was fitted.", _MEND),
    TANGLED: ("{garment} was tangled when it was fitted.", _MEND),
    POKES: (
        "{other} pokes through {garment}.",
        "Bake again if either has changed. Otherwise raise Extra Gap on {garment}, or press Follow Body.",
    ),
    HOLES: (
        "{other} is cut away beside {garment}.",
        "Press Follow Body if {garment} stays behind in poses. Otherwise raise Clip Margin, or paint Keep.",
    ),
    HAIR: (
        "{other} comes through {garment}, which covers nothing.",
        "Wear {other} over it to tuck it in, or turn Rigid off on it and bake.",
    ),
    DENT: (
        "{other} is dented beyond the hem of {garment}.",
        "Raise Firmness on {other}, or wear it over {garment}.",
    ),
    UNBAKED: ("{other} pokes through {garment}.", "Bake first."),
    UNFITTED: ("{other} pokes through {garment}.", "Switch Shrink and Clip on."),
}


class Fault(NamedTuple):
    """One reason why a check failed."""

    kind: str
    garment: str
    other: str  # the layer that it clashes with

    def words(self, translate: Callable[[str], str] = str) -> tuple[str, str]:
        """The cause and the remedy."""
        cause, remedy = (translate(text).format(**self._asdict()) for text in _TEXTS[self.kind])
        return cause, remedy

    def __str__(self) -> str:
        return " ".join(self.words())

    def to_json(self) -> dict[str, str]:
        return self._asdict() | dict(zip(("cause", "remedy"), self.words(), strict=True))


class Blemish(NamedTuple):
    """Something that can be seen, whether or not it is bad enough to fail."""

    fault: Fault
    part: str  # of the body, in words
    patch: Patch  # in world space, but for its area, which is in square metres


class Pair(NamedTuple):
    """Faults in pixels per million: inner shows through outer, or is cut where outer does not hide it."""

    inner: str
    outer: str
    poke: int
    holes: int


class Pose(NamedTuple):
    frame: int
    action: str  # the rig's, or ""
    at_rest: bool

    def __str__(self) -> str:
        return f"Frame {self.frame}{self.action and f' of {self.action}'}, {'at rest' if self.at_rest else 'posed'}"


@dataclass
class CheckResult:
    outfit: list[str]
    poke: int
    holes: int
    threshold: float
    pairs: list[Pair]  # worst first
    faults: list[Fault]  # empty if it passed
    pose: Pose
    exact: bool  # or estimated from enough of the pixels to settle the verdict
    poke_points: Array = field(repr=False)  # in world space
    hole_points: Array = field(repr=False)
    misfit_points: Array = field(repr=False)
    picture: Array | None = field(default=None, repr=False)
    marks: list[Mark] = field(default_factory=list, repr=False)
    numbers: list[int] = field(default_factory=list, repr=False)  # of its layers in the wardrobe, for their colours
    dents: int = 0  # pixels per million
    blemishes: list[Blemish] = field(default_factory=list, repr=False)  # the faults first. An estimate has none

    @property
    def wrong(self) -> int:
        return self.poke + self.holes

    @property
    def passed(self) -> bool:
        return not self.faults

    @property
    def severity(self) -> tuple[bool, int]:
        """To sort by. A misfit or a dent is worse than any count of pixels."""
        return bool(len(self.misfit_points)), self.wrong

    def to_json(self) -> dict[str, object]:
        names = ("outfit", "poke", "holes", "dents", "wrong", "threshold", "passed", "exact")
        return {
            **{name: getattr(self, name) for name in names},
            **self.pose._asdict(),
            "pairs": [pair._asdict() for pair in self.pairs],
            "faults": [fault.to_json() for fault in self.faults],
        }


@dataclass
class AnimationResult:
    frames: dict[int, CheckResult]  # in order of time. Only the worst have pictures

    @property
    def worst_frame(self) -> int:
        """Of frames whose figures are too close for their estimates to tell apart, one that was pictured."""
        ranks = {frame: (not it.passed, it.picture is not None, it.severity) for frame, it in self.frames.items()}
        return max(ranks, key=ranks.__getitem__)

    @property
    def worst(self) -> CheckResult:
        return self.frames[self.worst_frame]

    @property
    def outfit(self) -> list[str]:
        return self.worst.outfit

    @property
    def faults(self) -> list[Fault]:
        return self.worst.faults

    @property
    def failed_frames(self) -> list[int]:
        return [frame for frame, result in self.frames.items() if not result.passed]

    @property
    def passed(self) -> bool:
        return not self.failed_frames

    @property
    def wrong(self) -> int:
        return self.worst.wrong

    @property
    def severity(self) -> tuple[bool, int]:
        return self.worst.severity

    def failed_spans(self) -> str:
        """Such as "3-9, 14", where no frame that was checked in between passed."""
        runs = [list(run) for passed, run in groupby(self.frames, lambda f: self.frames[f].passed) if not passed]
        return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)

    def to_json(self) -> dict[str, object]:
        """The keys of the worst frame, and those of the whole."""
        return self.worst.to_json() | {
            "passed": self.passed,
            "worst_frame": self.worst_frame,
            "failed_frames": self.failed_frames,
            "frames": [result.to_json() for result in self.frames.values()],
        }


Result = CheckResult | AnimationResult
