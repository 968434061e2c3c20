"""What must hold of any measure."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.science.core.responses import Need, Responses, logistic
from simlab.science.measures.base import Measure
from simlab.science.numerics.arrays import Floats
from simlab.workflows.checks import studies

_SHAPE = (3, 60, 2)  # trials, points, groups


def check_measure(measure: Any) -> None:
    """Try a measure on made-up responses, to find the usual faults.

    Its value must depend only on the weighted points of one group, in any order. Only then is it
    right both for a sample and for a distribution.

    Parameters
    ----------
    measure : str, dict or Measure
        The measure, as a spec would give it.

    Raises
    ------
    AssertionError
        At the first fault, which the message describes.

    Examples
    --------
    >>> from simlab.extending import SimpleMeasure, check_measure
    >>> class Unweighted(SimpleMeasure):
    ...     def value_one(self, y, response, weights):
    ...         return (response == y).mean()
    >>> check_measure(Unweighted())
    Traceback (most recent call last):
    AssertionError: `unweighted`: two copies of a point, at half its weight, differ from the point
    """
    measure = Measure.parse(measure)
    rng = np.random.default_rng(0)
    labels, weights = rng.integers(2, size=_SHAPE, dtype=np.uint8), rng.integers(1, 4, _SHAPE) / 2
    noise = rng.normal(size=_SHAPE).round(1)  # with ties
    values = _as_responses(measure.needs, noise + labels - 0.5)
    risks = logistic(rng.normal(size=_SHAPE) + 8.0 * labels - 4)
    arrays: list[Any] = [values, labels, weights, risks]

    def require(holds: Any, fault: str) -> None:
        studies.require(holds, f"`{measure.label}`: {fault}")

    def value(*given: NDArray[Any]) -> Floats:
        copies = [each.copy() for each in given]
        found = measure.by_group(Responses(copies[0], copies[1], copies[2], 2, None, copies[3]))
        require(all(map(np.array_equal, copies, given)), "it writes to the responses")
        return found

    def require_same(found: Floats, fault: str) -> None:
        require(np.allclose(found, expected, rtol=1e-6, atol=1e-9), fault)

    expected = value(*arrays)
    require(np.isfinite(expected).all(), "it is undefined on ordinary points of both classes")
    order, half = rng.permutation(_SHAPE[1]), _SHAPE[1] // 2
    require_same(value(*(each[:, order] for each in arrays)), "it depends on the points' order")
    require_same(value(values, labels, 7 * weights, risks), "it depends on the sum of the weights")
    parted = [np.hstack([each, each[:, :half]]) for each in arrays]
    parted[2][:, :half] /= 2
    parted[2][:, -half:] /= 2
    require_same(value(*parted), "two copies of a point, at half its weight, differ from the point")
    more: list[Any] = [_as_responses(measure.needs, 5 * noise), labels, 0 * weights, risks]
    padded = [np.hstack(pair) for pair in zip(arrays, more, strict=True)]
    require_same(value(*padded), "points of weight 0 count")
    for axis, what in ((0, "trials"), (2, "groups")):
        parts = zip(*(np.split(each, _SHAPE[axis], axis) for each in arrays), strict=True)
        alone = np.concatenate([value(*part) for part in parts], axis // 2)
        require_same(alone, f"its value depends on the other {what}")
    value(values, 0 * labels, weights, risks)  # it may be NaN, but must not raise
    if measure.better:
        gain = value(_as_responses(measure.needs, noise + 8.0 * labels - 4), *arrays[1:])
        is_higher = gain.mean() > expected.mean()
        fault = f"`better` is {measure.better!r}, but a better classifier moves it the other way"
        require(is_higher == (measure.better == "higher"), fault)


def _as_responses(need: Need, log_odds: Floats) -> NDArray[Any]:
    return {"labels": log_odds > 0, "scores": log_odds, "probabilities": logistic(log_odds)}[need]
