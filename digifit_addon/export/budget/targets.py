"""What each platform is given, and what it can afford."""

from typing import NamedTuple

RANKS = ("Excellent", "Good", "Medium", "Poor", "Very Poor")


class Cost(NamedTuple):
    triangles: int
    meshes: int
    materials: int  # slots, each of which is a draw call
    bones: int
    texture_mb: float


# The most for each rank, from creators.vrchat.com/avatars/avatar-performance-ranking-system.
VRCHAT = {
    "PC": (
        Cost(32_000, 1, 4, 75, 40),
        Cost(70_000, 2, 8, 150, 75),
        Cost(70_000, 8, 16, 256, 110),
        Cost(70_000, 16, 32, 400, 150),
    ),
    "Mobile": (
        Cost(7_500, 1, 1, 75, 10),
        Cost(10_000, 1, 1, 90, 18),
        Cost(15_000, 2, 2, 150, 25),
        Cost(20_000, 2, 4, 150, 40),
    ),
}


class Target(NamedTuple):
    label: str
    kind: str  # the format that it opens best
    limits: Cost
    atlas: int  # at most
    lods: int = 0
    fold_sliders: bool = False  # it starts every shape key at 0
    compresses: bool = True  # its textures, on the graphics card


# VRChat's limits are those of the rank Good. The engines have none, so theirs suit one hero character.
TARGETS = {
    "VRCHAT_PC": Target("VRChat PC", "FBX", VRCHAT["PC"][1], 4096),
    "VRCHAT_MOBILE": Target("VRChat Mobile", "FBX", VRCHAT["Mobile"][1], 2048),
    "GODOT": Target("Godot", "GLB", Cost(50_000, 16, 16, 256, 75), 4096, fold_sliders=True),  # it makes its own levels
    "UNITY": Target("Unity", "FBX", Cost(50_000, 16, 16, 256, 75), 4096, lods=2),
    "UNREAL": Target("Unreal", "FBX", Cost(100_000, 16, 16, 256, 75), 4096, lods=2),
    "WEB": Target("Web", "GLB", Cost(30_000, 8, 8, 256, 90), 2048, compresses=False),
}


def rank(cost: Cost, platform: str) -> str:
    fits = (all(used <= most for used, most in zip(cost, limits, strict=True)) for limits in VRCHAT[platform])
    return next((name for name, fit in zip(RANKS, fits, strict=False) if fit), RANKS[-1])
