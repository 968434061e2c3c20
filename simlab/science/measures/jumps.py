"""Finding the thresholds of a user's measure, so that its true value can be integrated exactly."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from simlab.science.core.faults import raise_machine_fault
from simlab.science.core.normal_scores import Jumps, responses_to
from simlab.science.core.responses import Need, Responses, logistic
from simlab.science.numerics.arrays import Floats

# Scores are the sinh of these places, so that they lie close near 0 and still reach far.
_PLACES, _LEAD = np.linspace(-8.01, 8, 401), 0.093
_OTHERS = np.repeat([-31.7, -1.873, -0.437, 0.619, 1.531, 29.3], 2)
_HALVINGS, _MOST = 30, 256


def find_jumps(measure: Callable[[Responses], Floats], need: Need) -> Jumps:
    """Move a point of each class past some others that stay, and see where the measure jumps.

    Class 1 leads, so that the two do not cancel, as they would in a bin of a calibration curve.
    """

    def at(zero: Floats, one: Floats | None = None) -> Floats:
        scores = np.sinh([zero, (zero if one is None else one) + _LEAD])
        with np.errstate(all="ignore"):
            return np.nan_to_num(measure(_probes(scores.T, need))[:, 0])

    try:
        (low, high), (before, after) = _narrowed(at)
        between = at(high, low) if low.size else low
    except Exception as error:  # the trials will show it, if it is more than a dislike of these
        raise_machine_fault(error)
        return ()
    found = np.sort(np.sinh(high + _LEAD * (abs(between - before) < abs(between - after))))
    found = found[np.diff(found, prepend=-np.inf) > 1e-6]
    # A measure of ranks jumps at the other points, and there is always an edge at 0.
    return tuple(found[abs(found[:, None] - np.append(_OTHERS, 0)).min(axis=1) > 1e-6].tolist())


def _narrowed(at: Callable[[Floats], Floats]) -> Floats:
    """(place or value, low or high end, jumps)

    Over half of an interval, a smooth function changes half as much, but a jump keeps its size.
    """
    values = at(_PLACES)
    least = 1e-6 * np.ptp(values) + 1e-12 * abs(values).max()
    ends = np.array([[_PLACES[:-1], _PLACES[1:]], [values[:-1], values[1:]]])
    ends = ends[..., abs(np.diff(values)) > least]
    for _ in range(_HALVINGS):
        if not ends.size:
            break
        low, high, middle = ends[:, 0], ends[:, 1], ends[0].mean(axis=0)
        centre = np.stack([middle, at(middle)])
        halves = np.stack([np.hstack([low, centre]), np.hstack([centre, high])], axis=1)
        change = abs(halves[1, 1] - halves[1, 0])
        stays = np.flatnonzero(change > np.tile(0.55 * abs(high[1] - low[1]), 2).clip(min=least))
        ends = halves[..., stays[np.argsort(-change[stays], kind="stable")[:_MOST]]]
    return ends


def _probes(moved: Floats, need: Need) -> Responses:
    """A trial for each pair of scores. The other points are light, so that they hide nothing."""
    scores = np.hstack([moved, np.tile(_OTHERS, (len(moved), 1))])[..., None]
    places = np.arange(scores.shape[1], dtype=np.uint8)[None, :, None]
    probes = responses_to(
        scores, places % 2, np.sqrt(places + 2.0) / np.where(places < 2, 1, 200), need
    )
    return replace(probes, true_probabilities=logistic(np.sin(places + 1.0)))
