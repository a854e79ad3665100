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

CLASSIC_DEPTH = 0.01
CLASSIC_THRESHOLD = 0.5

LAYER_SPACING = 0.003  # extra room for each layer in between
KEPT_EXCESS = 0.03  # keeps pockets and linings in order when a garment is pressed flat
SKIN_SINK = 0.004  # shrunk skin goes this much further...
SINK_RAMP = 0.01  # ...once it is this far out of sight
HAIR_CLEARANCE = 0.003  # hair in the open is pressed no closer to the skin
GAP_FADE = 10.0  # gaps fade out over the top tenth of the ceiling's range
PAINT_REACH = 0.2  # painted weights outweigh any baked clip distance

DEEP_FADE = 20.0  # the base takes over in the lowest twentieth of the ceiling's range
LOOSE_RANGE = (0.01, 0.03)  # heights over which cloth goes from the ceiling to the base, which reaches wider
LEAST_LOOSE = 0.3
DEEPEST = 0.09  # nothing goes further under the skin
RETREAT_RANGE = (0.003, 0.015)  # over this much depth that a thin part cannot give, it withdraws instead
DIVE_SLOPE = 2.0  # cloth goes under the skin only this many times as far as it is inside a hem...
DIVE_REACH = 0.005  # ...which counts from this far out...
DIVE_ROOM = 0.013  # ...or as its room is more than this under the skin
TEAR = 0.012  # a web between two limbs is cut when it stays this far over its ceiling

STILL = 0.001  # cloth that moves less is where its maps say
IN_SIGHT = 0.03  # only cloth that is less hidden than this is looked for, or looks for any
NEAR_HEM = -0.03  # and only this close to what covers it
RAY_START = 0.04  # under the skin

CLEARANCE = 0.001  # a garment grows this much further than the gap asks
TOP_FADE = 0.004  # clearances fade out where a top sinks under this
LIFT_FROM = 0.4  # from the base (0) to the ceiling (1): what has to clear the floor
MOST_LIFT = 0.06  # past this, a firm garment gives way after all
LIFT_RAMP = 2.0  # a lift is at most this many times the floor that causes it
LIFT_OPENING = 2.0  # a lifted hem lets one see this many times its lift further in
KEPT_RELIEF = 0.5  # of hair and outside parts, where they are laid over a garment
SURFACE_REACH = (-0.04, -0.01)  # hem distances over which a garment comes to bear them

DEFAULT_GAP = 0.004
DEFAULT_SLOPE = 0.6
DEFAULT_MARGIN = 0.01
DEFAULT_RESOLUTION = 1024

RUNTIME_CONSTANTS = {
    "clipRange": CLIP_RANGE,
    "ceilingRange": CEILING_RANGE,
    "gapFade": GAP_FADE,
    "layerSpacing": LAYER_SPACING,
    "keptExcess": KEPT_EXCESS,
    "skinSink": SKIN_SINK,
    "sinkRamp": SINK_RAMP,
    "hairClearance": HAIR_CLEARANCE,
    "paintReach": PAINT_REACH,
    "classicDepth": CLASSIC_DEPTH,
    "classicThreshold": CLASSIC_THRESHOLD,
}
# Those that version 2 packages add.
DRAPE_CONSTANTS = {
    "topRange": TOP_RANGE,
    "baseRange": BASE_RANGE,
    "hemRange": HEM_RANGE,
    "deepFade": DEEP_FADE,
    "looseRange": LOOSE_RANGE,
    "leastLoose": LEAST_LOOSE,
    "retreatRange": RETREAT_RANGE,
    "diveSlope": DIVE_SLOPE,
    "diveReach": DIVE_REACH,
    "diveRoom": DIVE_ROOM,
    "tear": TEAR,
    "still": STILL,
    "inSight": IN_SIGHT,
    "nearHem": NEAR_HEM,
    "rayStart": RAY_START,
    "clearance": CLEARANCE,
    "topFade": TOP_FADE,
    "liftFrom": LIFT_FROM,
    "mostLift": MOST_LIFT,
    "liftRamp": LIFT_RAMP,
    "liftOpening": LIFT_OPENING,
    "keptRelief": KEPT_RELIEF,
    "surfaceReach": SURFACE_REACH,
}
