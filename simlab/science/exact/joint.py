"""The joint law of the true and the estimated error (Braga-Neto, eq. 17), bin by bin.

The state is the points still to place, the mistakes counted and the true error so far. Samples
that agree on those are merged, so none is ever listed.
"""

from dataclasses import dataclass
from math import comb, prod

import numpy as np

from simlab.caching import cached_property
from simlab.errors import InputError
from simlab.science.core.bins import BinCounts
from simlab.science.core.setting import Setting
from simlab.science.estimators.base import Estimator
from simlab.science.estimators.cross_validation import Loo
from simlab.science.estimators.resubstitution import PlugInEstimate, Resub
from simlab.science.exact import joint_kernels as kernels
from simlab.science.exact.cost import Effort
from simlab.science.exact.population import BinPopulation
from simlab.science.exact.terms import Labeller, ignores_class_sizes
from simlab.science.methods import Rule
from simlab.science.models.base import Model
from simlab.science.models.discrete import FixedDiscreteModel
from simlab.science.numerics.arrays import Floats, Ints

# True errors closer than this are one value, reached by sums in different orders.
_SAME_ERROR = 1e-13
_BYTES_PER_MOVE = 160


@dataclass(frozen=True)
class JointProblem:
    model: Model
    setting: Setting
    rule: Rule
    estimator: Estimator

    def check_route(self, rule_number: int, estimator_number: int) -> None:
        if not isinstance(self.model, FixedDiscreteModel):
            raise InputError("an exact joint law needs one fixed distribution on bins", ("model",))
        if not self.rule.fitted_decision(self.setting):
            message = "an exact joint law needs a rule without randomness, such as `histogram`"
            raise InputError(message, ("rules", rule_number))
        if not (self.setting.sampling.stratified or ignores_class_sizes(self.rule)):
            message = f"`{self.rule.kind}` has an exact joint law only under stratified sampling"
            raise InputError(message, ("rules", rule_number))
        counts = type(self.estimator) in (Resub, PlugInEstimate, Loo)
        if not counts or getattr(self.estimator, "c", None) is not None:
            message = "an exact joint law needs `resub` or `loo`, without `c`"
            raise InputError(message, ("estimators", estimator_number))

    def cost(self) -> Effort:
        n, bins = self.setting.sampling.n, self.setting.space.size
        states = prod(size + 1 for size in self._pools)
        pairs = prod(comb(size + 2, 2) for size in self._pools)
        moves = pairs if self.setting.sampling.stratified else comb(n + 3, 3)
        cost = Effort(bins * (2e-4 + moves * 1e-7), moves * _BYTES_PER_MOVE)
        cost.check()
        errors: Floats = np.zeros(1)
        held = 0.0
        for number, gap in enumerate(self._gaps[self._order], 1):
            before, errors = len(errors), _add_bin(errors, gap)[0]
            held = max(
                held, 8 * (n + 1) * (states * before + len(errors) * (states, 1)[number == bins])
            )
            cost = Effort(cost.seconds + moves * n * before * 5e-10, moves * _BYTES_PER_MOVE + held)
            cost.check()
        return cost

    def law(self) -> tuple[Floats, Floats, Floats]:
        """True error, estimated error and probability of each outcome that can occur."""
        n, order = self.setting.sampling.n, self._order
        errors = self._population.shares(self._population.mass)[1].sum(keepdims=True)
        law = np.zeros((prod(size + 1 for size in self._pools), n + 1, 1))
        law[-1, 0] = 1
        mass = self._population.mass[:, order]
        later = np.zeros_like(mass)
        later[:, :-1] = mass[:, :0:-1].cumsum(axis=1)[:, ::-1]
        for position, bin in enumerate(order):
            errors, targets = _add_bin(errors, self._gaps[bin])
            chances = self._chances(mass[:, position], later[:, position])
            moves = self._moves(bin)
            # The last bin takes every point that is left.
            states = 1 if bin == order[-1] else len(law)
            possible = (chances > 0) & (moves[:, 1] < states)
            law, before = np.zeros((states, n + 1, len(errors))), law
            kernels.advance(before, moves[possible], chances[possible], targets, law)
        mistakes, error = np.nonzero(law[0])
        return errors[error].clip(0, 1), mistakes / n, law[0, mistakes, error]

    @cached_property
    def _population(self) -> BinPopulation:
        return BinPopulation.of(self.model, self.setting.sampling, merge=False)

    @cached_property
    def _gaps(self) -> Floats:
        """What class 1 in each bin adds to the true error."""
        return np.subtract(*self._population.shares(self._population.mass))

    @cached_property
    def _order(self) -> Ints:
        """Bins with equal gaps are adjacent, which keeps the true errors few for longest."""
        return np.argsort(abs(self._gaps), kind="stable")

    @cached_property
    def _pools(self) -> tuple[int, ...]:
        """The points to place: those of each class, or all together."""
        sampling = self.setting.sampling
        return sampling.class_sizes(self.setting.c) if sampling.stratified else (sampling.n,)

    @cached_property
    def _placements(self) -> tuple[Ints, Ints, Ints]:
        """Each way to fill a bin: the points left in each pool, (pools, ways), then u and v."""
        takes = [np.tril_indices(size + 1) for size in self._pools]
        if len(takes) == 2:
            (left0, u), (left1, v) = takes
            first, second = np.indices((len(u), len(v))).reshape(2, -1)
            return np.stack([left0[first], left1[second]]), u[first], v[second]
        ((left, total),) = takes
        way, v = np.nonzero(np.arange(self._pools[0] + 1) <= total[:, None])
        return left[None, way], total[way] - v, v

    def _chances(self, here: Floats, later: Floats) -> Floats:
        """Of each placement, where the points left fall in this bin or in later ones."""
        left, u, v = self._placements
        if len(self._pools) == 2:
            class0, class1 = map(_binomials, self._pools, here, later)
            return class0[left[0], u] * class1[left[1], v]
        (a, b), elsewhere = (self._population.shares(m[:, None])[:, 0] for m in (here, later))
        (n,) = self._pools
        total, split = _binomials(n, a + b, elsewhere.sum()), _binomials(n, b, a)
        return total[left[0], u + v] * split[u + v, v]

    @cached_property
    def _labeller(self) -> Labeller:
        return Labeller.of(self.rule, self.setting)

    def _moves(self, bin: int) -> Ints:
        left, u, v = self._placements
        shape = [size + 1 for size in self._pools]
        taken = np.stack([u, v]) if len(shape) == 2 else u + v
        before, after = (np.ravel_multi_index(tuple(each), shape) for each in (left, left - taken))
        used = self.setting.sampling.n - left.sum(axis=0)
        return np.stack([before, after, used, *self._outcomes(bin)[:, u, v]], axis=1)

    def _outcomes(self, bin: int) -> Ints:
        """(2, u, v): the mistakes counted in a bin, and its label."""
        shape = (self._pools[0] + 1, self._pools[-1] + 1)
        u, v = np.indices(shape, np.int32).reshape(2, 1, -1)
        n0 = self._pools[0]
        sizes = (np.full(u.size, size, np.int32) for size in (n0, self.setting.sampling.n - n0))
        counts, bins = BinCounts([u, v], list(sizes)), np.array([bin])
        met0 = met1 = label = self._labeller(counts, bins)
        if isinstance(self.estimator, Loo):
            met0, met1 = (self._labeller(counts.less_one(each), bins) for each in (0, 1))
        return np.stack([u * met0 + v * (1 - met1), label]).astype(int).reshape(2, *shape)


def _add_bin(errors: Floats, gap: float) -> tuple[Floats, Ints]:
    """The sorted true errors after one more bin, and where each old one goes under either label."""
    candidates = np.concatenate([errors, errors + gap])
    order = np.argsort(candidates, kind="stable")
    is_new = np.diff(candidates[order], prepend=-np.inf) > _SAME_ERROR
    targets = np.empty(len(order), np.uint32)
    targets[order] = is_new.cumsum() - 1
    return candidates[order][is_new], targets.reshape(2, -1)


def _binomials(most: int, mass: float, rest: float) -> Floats:
    """[n, k]: the chance of k in n, at odds `mass` : `rest`. No outcome is left out."""
    hit, miss = (mass / (mass + rest), rest / (mass + rest)) if mass else (0.0, 1.0)
    table = np.zeros((most + 1, most + 1))
    table[0, 0] = 1
    for n in range(most):
        table[n + 1] = miss * table[n]
        table[n + 1, 1:] += hit * table[n, :-1]
    return table
