"""Filter banks."""

import numpy as np

from tongues.units import Floats


def triangular_filters(edges: Floats, hertz: Floats) -> Floats:
    """`(bins, filters)` of unit height. Each spans three edges, and peaks at the middle one."""
    corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
    return np.column_stack([np.interp(hertz, three, (0, 1, 0)) for three in corners]).astype(
        np.float32
    )
