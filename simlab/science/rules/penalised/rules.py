"""Logistic regression and the linear support vector machine."""

from abc import abstractmethod
from functools import partial
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from simlab.science.classifiers.linear import LinearClassifiers, LogisticClassifiers
from simlab.science.core.classifiers import Classifiers, Form, Linear
from simlab.science.core.faults import FitError
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample, TrainingSets
from simlab.science.core.setting import Setting
from simlab.science.numerics.arrays import Bools, Floats, Ints, packed, row_sums
from simlab.science.rules.conditioning import fit_in_span, is_coarse, keeping_ties, squared_reach
from simlab.science.rules.features import Bare, FeatureRule
from simlab.science.rules.penalised import lasso_kernels, newton_kernels
from simlab.science.rules.penalised.newton_kernels import DOUBLE, SINGLE, THOROUGH
from simlab.science.steps.base import Step
from simlab.science.steps.features import Standardize, spreads

_Penalty = Annotated[float, Field(ge=0, le=1e12)]
# Without any ridge, separable data has no best fit. This one moves other fits by about a billionth.
_LEAST_RIDGE = 1e-8
_FAINT_SCORES = 0.1  # a range far above any that the solver leaves in place of 0


class Penalised(FeatureRule):
    """The intercept is free. A training set with one class gives the constant classifier."""

    promised_form: ClassVar[type[Form]] = Linear
    _precision: ClassVar[float]
    """Well above the solver's error in a score of about 1."""

    @property
    @abstractmethod
    def _ridge(self) -> float:
        """The multiple of ‖w‖²/2 that is added to the summed loss."""

    @abstractmethod
    def minimise(self, training: TrainingSets, standardize: bool = False) -> LinearClassifiers:
        """To standardize a feature is to multiply the penalty on its weight by its spread."""

    def works_in_span(self, training: TrainingSets) -> bool:
        return training.sample.features.shape[2] > training.sample.n

    def check(self, setting: Setting) -> None:
        self.require_space(setting, discrete=False)
        self.require_points(setting, 1)
        self.require_two_classes(setting)
        super().check(setting)

    def short_forms(self, setting: Setting) -> dict[str, Step]:
        """It standardizes by itself."""
        return {"select": self.select} if self.select else {}

    def fit_features(self, training: TrainingSets, setting: Setting) -> Classifiers:
        in_span, size = self.works_in_span(training), setting.space.size
        if in_span and self.standardize:
            plain = Bare.model_construct(rule=self.model_copy(update={"standardize": False}))
            return Standardize().fit(training, setting, plain)
        minimise = partial(self.minimise, standardize=self.standardize)
        return keeping_ties(
            fit_in_span(training, minimise) if in_span else minimise(training),
            training.sample,
            lambda sample: self._step(sample, size if self.standardize else squared_reach(sample)),
        )

    def working_bytes(self, setting: Setting) -> int:
        n, d = setting.sampling.n, self.features_seen(setting)
        return super().working_bytes(setting) + 16 * n + 32 * d + 8 * n * d * self.standardize

    def _step(self, sample: Sample, reach: Floats | int) -> Floats:
        """A strong ridge makes the scores small, and their errors too."""
        size = sample.n * reach / np.maximum(self._ridge, sample.n * reach)
        return np.ldexp(self._precision, np.frexp(size)[1] - 1)

    def require_settled(self, unsettled: Bools) -> None:
        if unsettled.any():
            raise FitError(
                f"`{self.label}` did not converge: its penalty is lost beside features of this "
                "scale; give it `standardize: true`, or a stronger penalty"
            )


class Logistic(Penalised):
    """Logistic regression. It can take ridge and lasso penalties.

    The weights w minimise the summed log loss + l2/2·‖w‖² + l1·‖w‖₁. The intercept is not
    penalised.

    Examples
    --------
    >>> from simlab.kinds import Logistic
    >>> rules = [Logistic(), Logistic(name="lasso", l1=1, standardize=True)]
    """

    kind: ClassVar[str] = "logistic"
    _precision: ClassVar[float] = 2.0**-22

    l2: _Penalty = 0.0
    """The strength of the ridge penalty, which is 1/C in scikit-learn."""
    l1: _Penalty = 0.0
    """The strength of the lasso penalty."""

    @property
    def _ridge(self) -> float:
        return self.l2

    def works_in_span(self, training: TrainingSets) -> bool:
        return not self.l1 and super().works_in_span(training)

    def minimise(self, training: TrainingSets, standardize: bool = False) -> LinearClassifiers:
        def fit_whole(sample: Sample) -> Floats:
            zeros = np.zeros((len(sample), 1, sample.features.shape[2] + 1))
            return self._improved(zeros, sample.whole(), standardize)

        # Each set starts from the whole sample's fit. Its minimum is unique, so that leaks nothing.
        start = training.sample.of_root((self.l1, self.l2, standardize), fit_whole)
        fits = start.repeat(training.shape[1], axis=1)
        if training.resampled is not None or training.sample.origin:
            fits = self._improved(fits, training, standardize)
        weights = fits[..., :-1]
        offset = fits[..., -1] - np.einsum("tsd,td->ts", weights, _centre(training.sample))
        return LogisticClassifiers(weights, _unless_one_class(offset, training))

    def _improved(self, fits: Floats, training: TrainingSets, standardize: bool) -> Floats:
        signed, weights, wanted = _problem(training)
        units = _units(training, standardize)
        ridge = self.l2 * units if self.l2 else _LEAST_RIDGE * _variances(training, not self.l1)
        # Each solver is slower and surer than the one before, and takes the sets that it leaves.
        if not self.l1:
            may_tie = wanted & is_coarse(training.sample)[:, None]
            if training.shape[1] > 1:
                with np.errstate(over="ignore"):
                    single = signed.astype(np.float32)
                newton_kernels.improve_logistic(single, weights, wanted, ridge, SINGLE, fits)
            newton_kernels.improve_logistic(signed, weights, wanted, ridge, DOUBLE, fits)
            if may_tie.any():
                newton_kernels.improve_logistic(signed, weights, may_tie, ridge, THOROUGH, fits)
                wanted |= may_tie
        if wanted.any():
            lasso = self.l1 * np.sqrt(units)
            lasso_kernels.improve_logistic(signed, weights, wanted, ridge, lasso, fits)
        self.require_settled(wanted)
        return fits


class Svm(Penalised):
    """The linear support vector machine.

    The weights w minimise ‖w‖²/2 + cost · the summed hinge loss. The intercept is not penalised.

    Examples
    --------
    >>> from simlab.kinds import Svm
    >>> rules = [Svm(cost=0.1, standardize=True)]
    """

    kind: ClassVar[str] = "svm"
    _precision: ClassVar[float] = 2.0**-14

    cost: Annotated[float, Field(ge=1e-12, le=1e12)] = 1.0
    """The weight of the loss, which is C in scikit-learn."""

    def declared_responses(self, setting: Setting) -> frozenset[Need] | None:
        return (given := super().declared_responses(setting)) and given - {"probabilities"}

    @property
    def _ridge(self) -> float:
        return 1 / self.cost

    def minimise(self, training: TrainingSets, standardize: bool = False) -> LinearClassifiers:
        sample, ridge = training.sample, _units(training, standardize) / self.cost
        (signed, copies, wanted), centre = _problem(training), _centre(sample)
        centred, fits = (
            sample.features - centre[:, None],
            np.zeros((*training.shape, len(signed.T))),
        )
        # While no two scores are 2 apart, the weights are in proportion to the cost. So a fit that
        # is too faint for the solver to see is found at a higher cost, and scaled down.
        squares = (centred**2).max(axis=1, keepdims=True)
        reach = training.class_sizes.sum(axis=0) * row_sums(squares / ridge)
        faintness = np.where(reach > 0, reach.clip(max=1), 1)[..., None]
        newton_kernels.find_hinge(signed, copies, wanted, ridge * faintness, fits)
        self.require_settled(wanted)
        weights = fits[..., :-1] * faintness
        scores = LinearClassifiers(weights, np.zeros(training.shape)).scores(centred)
        is_useful = _beats_a_constant(scores, training)
        weights *= is_useful[..., None]
        offset = _middle_offset(scores * is_useful[:, None], training)
        offset -= np.einsum("tsd,td->ts", weights, centre)
        return LinearClassifiers(weights, _unless_one_class(offset, training))


def _problem(training: TrainingSets) -> tuple[Floats, Ints, Bools]:
    """The kernels' `signed`, `weights` and `wanted`."""
    sample = training.sample
    signed = newton_kernels.signed_points(packed(sample.features), sample.labels, _centre(sample))
    return signed, training.weights, training.class_sizes.all(axis=0)


def _centre(sample: Sample) -> Floats:
    """Measured from the first point, so that a constant feature centres to exactly 0."""
    first = sample.features[:, 0]
    return sample.cached(
        _centre, lambda: first + np.einsum("tnd->td", sample.features - first[:, None]) / sample.n
    )


def _units(training: TrainingSets, standardize: bool) -> Floats:
    """(trials, sets, d): the variance that counts as 1 in each weight's penalty."""
    if standardize:
        return _variances(training)
    return np.ones((*training.shape, training.sample.features.shape[2]))


def _variances(training: TrainingSets, may_be_rotated: bool = False) -> Floats:
    """Of each feature in each set. Where the axes are those of the span, only their mean counts."""
    sample, variances = training.sample, spreads(training)[1]
    if may_be_rotated and variances.shape[2] >= sample.n:
        variances[:] = variances.mean(axis=2, keepdims=True)
    if variances.all():
        return variances
    # Any penalty gives a constant feature no weight. One of its own size keeps the sums sound.
    whole = ((sample.features - _centre(sample)[:, None]) ** 2).mean(axis=1, keepdims=True)
    return np.where(variances > 0, variances, np.where(whole > 0, whole / _LEAST_RIDGE, 1))


def _unless_one_class(offset: Floats, training: TrainingSets) -> Floats:
    n0, n1 = training.class_sizes
    return np.where(n1 == 0, -np.inf, np.where(n0 == 0, np.inf, offset))


def _beats_a_constant(scores: Floats, training: TrainingSets) -> Bools:
    """Whether any multiple of these scores has less hinge loss than a constant has.

    That is so if the smaller class outscores as many of the other's nearest points, which does not
    depend on their size. Where the best weights are 0, what the solver has left of them fails it.
    """
    is_useful = np.ptp(scores, axis=1) > _FAINT_SCORES
    trials, sets = np.nonzero(~is_useful)
    sizes, labels = training.class_sizes[:, trials, sets], training.sample.labels[trials]
    is_smaller = labels == (sizes[1] < sizes[0])[:, None]
    own = scores[trials, :, sets] * np.where(sizes[1] < sizes[0], 1, -1)[:, None]
    copies, order = training.weights[trials, :, sets].astype(int), np.argsort(-own, axis=1)
    passed = np.take_along_axis(copies * ~is_smaller, order, axis=1).cumsum(axis=1)
    nearest = np.diff(passed.clip(max=sizes.min(axis=0)[:, None]), axis=1, prepend=0)
    rivals = row_sums(nearest * np.take_along_axis(own, order, axis=1))
    lead = row_sums(copies * is_smaller * own) - rivals
    is_useful[trials, sets] = lead > 1e-12 * row_sums(copies * abs(own))
    return is_useful


def _middle_offset(scores: Floats, training: TrainingSets) -> Floats:
    """The middle of the offsets of least hinge loss, which may be a whole interval.

    The loss has the slope −n₁ at first, and each point adds 1 to it where its own hinge bends.
    """
    bends = np.where(training.sample.labels[..., None], 1, -1) - scores
    order = bends.argsort(axis=1)
    passed = np.take_along_axis(training.weights, order, axis=1).cumsum(axis=1, dtype=np.int32)
    n1 = training.class_sizes[1][:, None]
    places = np.stack([(passed >= n1).argmax(axis=1), (passed > n1).argmax(axis=1)], axis=1)
    return np.take_along_axis(bends, np.take_along_axis(order, places, axis=1), axis=1).mean(axis=1)
