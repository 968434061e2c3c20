"""Where features live, and how a sample is drawn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from simlab import limits
from simlab.errors import InputError
from simlab.science.core.fields import Probability, RandomShares, Shares, class_count
from simlab.science.core.kinds import SpecBlock
from simlab.science.numerics.arrays import Floats

Labels = NDArray[Any]
"""Classes: booleans if there are two, true for class 1; and otherwise uint8."""


def label_type(classes: int) -> type[np.generic]:
    return np.bool_ if classes == 2 else np.uint8


def class_shares(c: Shares) -> Floats:
    """A spec's `c` in the shape that the science works with: (classes, trials or 1) shares."""
    return np.array(c if isinstance(c, tuple) else (c, 1 - c), float)[:, None]


def class_weights(c: Shares | None) -> Floats | None:
    """The same for a `c` that may be left out, so that classes weigh as they do in the sample."""
    return None if c is None else class_shares(c)


def likeliest(masses: Sequence[NDArray[Any]] | NDArray[Any]) -> Labels:
    """The class of the greatest mass, along the first axis. A tie goes to the lowest."""
    if len(masses) == 2:
        return masses[1] > masses[0]
    labels, best = np.zeros(masses[0].shape, np.uint8), masses[0]
    for label in range(1, len(masses)):
        np.maximum(labels, (masses[label] > best).view(np.uint8) * np.uint8(label), out=labels)
        best = np.maximum(best, masses[label])
    return labels


def round_half_up(value: float) -> int:
    # The margin keeps 0.35 · 90 = 31.499999999999996 a half.
    return math.floor(value * (1 + 1e-14) + 0.5)


@dataclass(frozen=True)
class Space:
    """The features of a model: real numbers, or else a bin number.

    Parameters
    ----------
    discrete : bool
        Whether each point falls in a bin, which is one combination of discrete features' values.
    size : int
        The number of bins if `discrete` is true, and otherwise the number of features.

    Examples
    --------
    >>> from simlab.extending import Space
    >>> eight_bins = Space(discrete=True, size=8)
    """

    discrete: bool
    size: int


class Sampling(SpecBlock):
    """How each training sample is drawn. This is a spec's `sample`.

    Examples
    --------
    >>> from simlab.kinds import Sampling
    >>> sample = Sampling(n=40, scheme="stratified", n0=30)
    """

    n: Annotated[int, Field(ge=0, le=limits.SAMPLE_SIZE)]
    """The number of points in the sample."""
    scheme: Literal["full", "stratified"] = "full"
    """With `full`, points are drawn from the whole population, so the class sizes are random. With
    `stratified`, the class sizes are fixed.
    """
    n0: Annotated[int, Field(ge=0)] | None = None
    """The number of points of class 0, under stratified sampling."""
    fraction0: Probability | None = None
    """The share of the points that are of class 0, under stratified sampling. By default, it is the
    model's `c`.
    """
    sizes: tuple[Annotated[int, Field(ge=0)], ...] | None = None
    """The number of points of each class, under stratified sampling. `n` may then be left out."""

    @model_validator(mode="before")
    @classmethod
    def _sum_sizes(cls, given: Any) -> Any:
        sizes = given.get("sizes") if isinstance(given, dict) and "n" not in given else None
        is_list = isinstance(sizes, list | tuple) and all(isinstance(size, int) for size in sizes)
        return {**given, "n": sum(sizes or ())} if is_list else given

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        given = [key for key in ("n0", "fraction0", "sizes") if getattr(self, key) is not None]
        if given and not self.stratified:
            raise InputError("needs `scheme: stratified`", (given[0],))
        if len(given) > 1:
            raise InputError(f"give `{given[0]}` or `{given[1]}`, not both", (given[1],))
        if self.sizes is not None and sum(self.sizes) != self.n:
            raise InputError(f"sum to {sum(self.sizes)}, but n is {self.n}", ("sizes",))
        if self.n0 is not None and self.n0 > self.n:
            raise InputError(f"{self.n0} is more than the {self.n} points of the sample", ("n0",))
        return self

    @property
    def stratified(self) -> bool:
        return self.scheme == "stratified"

    def class_sizes(self, c: RandomShares) -> tuple[int, ...]:
        """Of each class, under stratified sampling."""
        classes = class_count(c)
        if self.sizes is not None:
            if len(self.sizes) != classes:
                raise InputError(f"needs a size for each of the {classes} classes", ("sizes",))
            return self.sizes
        for key in ("n0", "fraction0") if classes > 2 else ():
            if getattr(self, key) is not None:
                raise InputError(f"is for two classes; give the {classes} `sizes`", (key,))
        if self.n0 is not None:
            return self.n0, self.n - self.n0
        shares = c if self.fraction0 is None else self.fraction0
        if isinstance(shares, tuple):
            return _largest_remainders(self.n, shares)
        if not isinstance(shares, float | int):
            keys = "`sizes`" if classes > 2 else "`n0` or `fraction0`"
            raise InputError(
                f"c is random, so `stratified` needs {keys}: "
                "class sizes that follow c would reveal it",
                ("scheme",),
            )
        n0 = round_half_up(self.n * shares)
        return n0, self.n - n0

    def refuse_lost_classes(self, c: RandomShares) -> None:
        """Stop where rounding leaves a class without points. A size of 0 may be asked for."""
        shares = c if self.fraction0 is None else self.fraction0
        is_rounded = self.stratified and self.n and self.n0 is None and self.sizes is None
        if not is_rounded or not isinstance(shares, float | int | tuple):
            return
        for label, share in enumerate(class_shares(shares)[:, 0]):
            if share > 0 and not self.class_sizes(c)[label]:
                raise InputError(
                    f"class {label} would have no points, since its share of {share:.3g} of "
                    f"{self.n} points rounds to 0. Raise `n`, give the class `sizes`"
                    + (", or use `scheme: full`" if self.fraction0 is None else " in its place"),
                    ("n" if self.fraction0 is None else "fraction0",),
                )


def _largest_remainders(n: int, shares: tuple[float, ...]) -> tuple[int, ...]:
    """Of two equal remainders, the lower class gets the point."""
    whole, remainders = np.divmod(np.round(n * np.array(shares), 9), 1)
    whole[np.argsort(-remainders.round(9), kind="stable")[: n - int(whole.sum())]] += 1
    return tuple(whole.astype(int).tolist())
