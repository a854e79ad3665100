"""Sizes past which input is refused. docs/limits.md lists them for users."""

MAX_TRIANGLES = 5_000_000  # in one mesh
MIN_RESOLUTION = 64
MAX_RESOLUTION = 8192
MAX_GARMENTS = 5120
MAX_UV_MAPS = 8  # Blender's own limit
MAX_SIZE_RATIO = 10.0  # a garment's size over the body's
MAX_DISTANCE = 0.25  # metres from the body to the nearest vertex of a garment
MAX_HAIRLINE_BYTES = 16_000_000
MAX_FRAME = 1_048_574  # Blender's own limit, either side of zero
MAX_CHECKED_FRAMES = 10_000
