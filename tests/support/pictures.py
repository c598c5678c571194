"""What a picture of chances must look like."""

import numpy as np


def assert_stronger_with_chance(colours, chance, slack=2):
    """`colours` is rows x cols x RGB, over even ground. `slack` allows for their rounding."""
    colours = colours.astype(float)
    contrast = np.linalg.norm(colours - colours[chance == 0][0], axis=-1)
    rising = contrast.ravel()[np.argsort(chance, axis=None)]
    assert (np.diff(rising) >= -slack).all()
    assert contrast[(chance > 0) & (chance < 0.03)].max() < 0.15 * contrast[chance == 1].min()
    saturation = np.ptp(colours, axis=-1)
    assert saturation[chance == 1].min() >= 0.9 * saturation.max()
