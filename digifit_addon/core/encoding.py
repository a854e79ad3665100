"""What the maps hold, and the constants of the fit. Runtimes get these through the manifest."""

# A mask's channels, as (value at 0, value at 1). R is coverage, 0 to 1.
CLIP_RANGE = (-0.064, 0.064)  # G: distance along the skin to the nearest visible point
CEILING_RANGE = (-0.04, 0.16)  # B: how high above the skin the garment lets things lie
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
