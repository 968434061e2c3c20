"""Finding a user's model that draws a new population in each call.

Each round makes two calls, and halves both. Where the calls differ by chance alone, their first
halves and their second halves differ in the same direction at most half the time, whatever the law
of the points. So a bet on that is fair at best, and by Ville's inequality an honest model
multiplies the stake by 10⁹ with a chance below 10⁻⁹.
"""

import numpy as np

from simlab.science.adapters.own_models import (
    OwnModel,
    population_of,
)
from simlab.science.core.faults import raise_machine_fault
from simlab.science.models.base import Model
from simlab.science.numerics.arrays import Floats

_PROOF, _RUIN, _MOST_ROUNDS = 1e9, 0.01, 400
_NUMBERS_A_CALL = 200_000


def changing_population(model: Model) -> str | None:
    """What to tell the user, if the model or one inside it has that fault."""
    for own in model.with_parts():
        if isinstance(own, OwnModel) and _changes(own):
            method = own._drawing_method
            return (
                f"`{own.kind}` draws from another population in each call of `{method}`, so the "
                "test points would not come from the sample's. Draw what the points share, such as "
                f"effect sizes, in a method `population(self, rng)`; `{method}` gets its result as "
                "a last argument"
            )
    return None


def _changes(model: OwnModel) -> bool:
    rng, stake = np.random.default_rng(0), 1.0
    count = 2 * int(np.clip(_NUMBERS_A_CALL // (2 * model.space.size), 20, 200))
    try:
        population = population_of(model, rng)
        pilot = model._rows_for_drift(count, rng, population)
        centre = np.median(pilot, axis=0)
        scale = abs(pilot - centre).mean(axis=0) + 1e-300
        for _ in range(_MOST_ROUNDS):
            calls = (model._rows_for_drift(count, rng, population) for _ in range(2))
            one, other = (_traits((each - centre) / scale) for each in calls)
            stake *= 1.5 if _halves_agree(one, other, rng) else 0.5
            if not _RUIN < stake < _PROOF:
                break
    except (Exception, SystemExit) as error:  # a fault of the code shows in its trials
        raise_machine_fault(error)
    return stake >= _PROOF


def _halves_agree(one: Floats, other: Floats, rng: np.random.Generator) -> bool:
    """Both as the rows come and shuffled, since a model may list alike points side by side."""
    for _ in range(2):
        first, second = (one - other).reshape(2, len(one) // 2, -1).sum(axis=1)
        # Cubes let a few features that change outweigh many that do not.
        if not ((first * second) ** 3).sum() > 0:
            return False
        one, other = rng.permutation(one), rng.permutation(other)
    return True


def _traits(points: Floats) -> Floats:
    """Bounded signs of place, spread and correlation, so that heavy tails hide nothing."""
    bounded = np.arctan(points)
    return np.hstack([bounded, abs(bounded), bounded[:, 1:] * bounded[:, :-1]])
