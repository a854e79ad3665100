"""The reference for pressing shape keys back: what a key lifts through the garments above goes under them again.

The morph node group and every runtime must give what this gives, with one key at 0 or 1.
"""

import numpy as np

from ..geometry.mesh import Array


def pressed(rises: Array, headroom: Array, way: Array, free: Array) -> Array:
    """Moves (1 + keys, V, 3): the first is added to the fit's offsets, and each other to its key.

    rises (V, 1 + keys) is how far each vertex is lifted off the skin with every key at 0, then by each key.
    headroom is how far the fit would let it rise, and free is (1 - keep) * (1 - outside).
    """
    lifted = rises.T + rises[:, 0] * (np.arange(rises.shape[1]) > 0)[:, None]
    excess = np.maximum(lifted - np.maximum(headroom, 0), 0)
    excess[1:] -= excess[0]
    return -way * (excess * free)[..., None]
