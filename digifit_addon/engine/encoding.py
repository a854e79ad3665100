"""What the maps hold, and the constants of the fit. Runtimes get these through the manifest."""

# A mask's channels, as (value at 0, value at 1). R is coverage, 0 to 1.
CLIP_RANGE = (-0.064, 0.064)  # G: distance along the skin to the nearest visible point
CEILING_RANGE = (-0.04, 0.16)  # B: how high above the skin the garment lets things lie
# A drape map's channels. Black says nothing, and stands in for the map that older bakes lack.
TOP_RANGE = (0.0, 0.16)  # R: how high the garment's outermost surface lies, widened and smoothed
BASE_RANGE = (0.16, -0.09)  # G: the same for its innermost surface
HEM_RANGE = CLIP_RANGE  # B: distance along the skin to the hem, positive where covered
LARGE_MAP = 1024  # smaller maps cost little, and have too little padding round their islands to shrink
EMPTY_DRAPE = (0.0, 0.0, 0.0)
EMPTY_MASK = (0.0, 0.0, 1.0)
FLAT_NORMAL = (0.5, 0.5, 1.0)
SHEER_COVERAGE = 0.48  # under Classic's threshold, so sheer cloth shrinks but does not clip

UNCLIPPED = -1.0  # the clip value of what nothing is worn over

# Lengths are metres. docs/method.md says what each term buys.
CLASSIC_DEPTH = 0.01
CLASSIC_THRESHOLD = 0.5  # of coverage
PAINT_REACH = 0.2  # painted weights outweigh any baked clip distance

# Pressing.
GAP_FADE = 10.0  # gaps fade out over the top tenth of the ceiling's range
LOOSE_RANGE = (0.01, 0.03)  # heights over which cloth goes from the ceiling to the base, which reaches wider
DEEP_FADE = 20.0  # the base, which goes deeper, takes over in the lowest twentieth of that range
KEPT_EXCESS = 0.01  # share of the excess that stays, so that pockets and linings keep their order
SKIN_SINK = 0.002  # shrunk skin goes this much further
TEAR = 0.012  # a web between two limbs is cut when it stays this far over its ceiling

# Going under the skin.
DEEPEST = 0.09
RETREAT_RANGE = (0.003, 0.015)  # over this much depth that a thin part cannot give, it withdraws instead
DIVE_SLOPE = 2.0  # cloth goes under the skin only this many times as far as it is inside a hem...
DIVE_REACH = 0.005  # ...which counts from this far out...
DIVE_ROOM = 0.013  # ...or as its room is more than this under the skin
HAIR_CLEARANCE = 0.003  # hair in the open is pressed no closer to the skin

# Tucking under cloth that has moved.
STILL = 0.001  # cloth that moves less is where its maps say
IN_SIGHT = 0.03  # only cloth that is less hidden than this is looked for, or looks for any
NEAR_HEM = -0.03  # and only this close to what covers it
RAY_START = 0.04  # under the skin

# Growing over what is firm.
MOST_LIFT = 0.06  # past this, a firm garment gives way after all
LIFT_RAMP = 2.0  # a lift is at most this many times the floor that causes it
LIFT_OPENING = 2.0  # a lifted hem lets one see this many times its lift further in
KEPT_RELIEF = 0.5  # share of their height that hair and outside parts keep, where they are laid over a garment
SURFACE_REACH = (-0.04, -0.01)  # hem distances over which a garment comes to bear them

DEFAULT_GAP = 0.004
DEFAULT_SLOPE = 0.6
DEFAULT_MARGIN = 0.01
DEFAULT_RESOLUTION = 1024  # pixels

RUNTIME_CONSTANTS = {
    "clipRange": CLIP_RANGE,
    "ceilingRange": CEILING_RANGE,
    "topRange": TOP_RANGE,
    "baseRange": BASE_RANGE,
    "hemRange": HEM_RANGE,
    "classicDepth": CLASSIC_DEPTH,
    "classicThreshold": CLASSIC_THRESHOLD,
    "paintReach": PAINT_REACH,
    "gapFade": GAP_FADE,
    "deepFade": DEEP_FADE,
    "looseRange": LOOSE_RANGE,
    "keptExcess": KEPT_EXCESS,
    "skinSink": SKIN_SINK,
    "tear": TEAR,
    "retreatRange": RETREAT_RANGE,
    "diveSlope": DIVE_SLOPE,
    "diveReach": DIVE_REACH,
    "diveRoom": DIVE_ROOM,
    "hairClearance": HAIR_CLEARANCE,
    "still": STILL,
    "inSight": IN_SIGHT,
    "nearHem": NEAR_HEM,
    "rayStart": RAY_START,
    "mostLift": MOST_LIFT,
    "liftRamp": LIFT_RAMP,
    "liftOpening": LIFT_OPENING,
    "keptRelief": KEPT_RELIEF,
    "surfaceReach": SURFACE_REACH,
}
