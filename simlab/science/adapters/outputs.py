"""Outputs that are written for one trial at a time."""

from __future__ import annotations  # so that `help` shows the types by their short names

import copy
import traceback
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from simlab.caching import cached_property
from simlab.errors import InputError
from simlab.science.adapters.one_sample import OneClassifier, as_matrix
from simlab.science.batch import Batch, telling_batches
from simlab.science.cell import Cell
from simlab.science.core.faults import checked_values, raise_machine_fault
from simlab.science.core.kinds import Labelled
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.outputs.base import Entries, Output

_LONGEST = 10_000


class SimpleOutput(Labelled, Output):
    """The base class of anything else to store for each rule in each trial. Define `record_one`.

    List it under a spec's `record`. The first paragraph of its docstring describes it in the
    result.

    Examples
    --------
    >>> import simlab
    >>> from simlab.extending import SimpleOutput
    >>> class CalledPositive(SimpleOutput):
    ...     def record_one(self, X, y, classifier, distribution):
    ...         return classifier.predict(X).mean()
    >>> model = {"kind": "zipf", "bins": 4, "alpha": 1}
    >>> spec = {"model": model, "sample": {"n": 10}, "rules": ["histogram"]}
    >>> spec["record"] = [CalledPositive()]
    >>> simlab.run(spec, "called.zarr", trials=5, workers=1).called_positive.dims
    ('rule', 'trial')
    """

    __public__ = ("record_one",)

    # A private attribute would change the digest of every user's class, which stores have recorded.
    @cached_property
    def _own_entries(self) -> Entries | None:
        """They are set in a copy that stores one of the vectors."""
        return None

    @abstractmethod
    def record_one(
        self, X: NDArray[Any], y: Ints, classifier: Any, distribution: Any
    ) -> ArrayLike | Mapping[str, ArrayLike]:
        """Compute what to store for one rule in one trial.

        Parameters
        ----------
        X : ndarray of shape (n, features)
            The sample's points. On a discrete model, the one column is the bin number.
        y : ndarray of shape (n,)
            Their classes, as integers from 0.
        classifier : object
            What the rule made from them. A scikit-learn classifier, or what a `SimpleRule`
            returned, comes as it is unless the features were selected or scaled. Any other has
            `predict`, `decision_function` and `predict_proba`, and also `weights` and `offset` if
            it is linear.
        distribution : object
            The trial's population. Its attributes are `c` and the parameters that `simlab replay`
            shows, such as `mean0` and `mean1`.

        Returns
        -------
        float, array_like of shape (entries,), or dict of str to those
            A number or a vector, or several with the same names every time. NaN means undefined.
            A vector lies along the dimension `NAME_entry`. It may be shorter where there are fewer
            features or points, and is then filled up with NaN.
        """

    @property
    def stored_entries(self) -> Entries | None:
        return self._own_entries

    def variables(self, cells: Sequence[Cell]) -> dict[str, Output]:
        shapes = self._shapes_in(min(cells[::-1], key=lambda cell: cell.setting.classes))
        if any(shapes.values()):
            for size in ("space.size", "sampling.n", "classes"):
                larger = self._shapes_in(max(cells, key=attrgetter(f"setting.{size}")))
                shapes = {name: max(each, larger.get(name, ())) for name, each in shapes.items()}
        found: dict[str, Output] = dict.fromkeys(shapes, self)
        for name, shape in shapes.items():
            if shape:
                found[name] = vector = self.model_copy()
                vars(vector)["_own_entries"] = Entries(f"{name}_entry", *shape)
        return found

    def _shapes_in(self, cell: Cell) -> dict[str, tuple[int, ...]]:
        problem = ""
        for batch in telling_batches(cell):
            found: dict[str, tuple[int, ...]] = {}
            for rule in range(len(cell.rules)):
                try:
                    (row,) = self._rows(batch, rule)
                except Exception as error:
                    raise_machine_fault(error)
                    problem = problem or traceback.format_exc()
                    continue
                found = found or {name: each.shape for name, each in row.items()}
                found = {
                    name: max(each, np.shape(row.get(name, 0))) for name, each in found.items()
                }
                if not any(found.values()):
                    return found
            if found:
                return found
        raise InputError(f"failed in every trial that was tried, like this:\n{problem}")

    def compute(self, batch: Batch, rule: int) -> Mapping[str, Floats]:
        rows, entries = self._rows(batch, rule), self.stored_entries
        return batch.cached((self, rule, entries), lambda: self._stacked(rows, entries))

    def _stacked(self, rows: list[dict[str, Floats]], entries: Entries | None) -> dict[str, Floats]:
        """The one vector, or else all the numbers."""
        if entries is None:
            names = [name for name in rows[0] if not any(row[name].ndim for row in rows)]
            return {name: np.array([row[name] for row in rows]) for name in names}
        name, padded = (
            entries.dim.removesuffix("_entry"),
            np.full((len(rows), entries.length), np.nan),
        )
        for own, row in zip(padded, rows, strict=True):
            if row[name].size > entries.length:
                message = f"`{name}` had {entries.length} entries when it was tried"
                raise ValueError(f"{message}, but now has {row[name].size}; pad it with NaN")
            own[: row[name].size] = row[name]
        return {name: padded}

    def _rows(self, batch: Batch, rule: int) -> list[dict[str, Floats]]:
        """What each trial records. A fault is kept too, or each entry would run the code again."""

        def record() -> Any:
            try:
                places = range(len(batch.trials))
                rows = [self._named(self._call(batch, rule, place)) for place in places]
            except Exception as error:
                return error, error.__traceback__
            if any(row.keys() != rows[0].keys() for row in rows):
                raise ValueError(f"`{self.label}` must return the same names in every trial")
            return rows

        if isinstance(found := batch.cached((self, rule), record), tuple):
            raise found[0].with_traceback(found[1])
        return found

    def _call(self, batch: Batch, rule: int, place: int) -> Any:
        alone = Batch(batch.cell, batch.trials[place : place + 1])
        classifiers = batch.trained(rule).classifiers
        classifier = own = classifiers.own_object(place)
        if own is None or classifiers.form().features is not None:
            # A fit does not depend on its batch, so this is the classifier whose error is stored.
            classifier = OneClassifier(alone.trained(rule).classifiers, batch.cell.setting)
        X, y = as_matrix(alone.sample.features[0]), alone.sample.labels[0].astype(np.int64)
        distribution = SimpleNamespace(**copy.deepcopy(alone.truth.describe()))
        return self.record_one(X, y, classifier, distribution)

    def _named(self, found: Any) -> dict[str, Floats]:
        if not isinstance(found, Mapping):
            return {self.label: self._checked(found)}
        prefix = f"{self.name}_" if self.name else ""
        return {f"{prefix}{key}": self._checked(each) for key, each in found.items()}

    def _checked(self, given: Any) -> Floats:
        values = np.asarray(given)
        if values.ndim > 1 or values.dtype.kind not in "biuf" or not 0 < values.size <= _LONGEST:
            raise TypeError(
                f"`{self.label}` must return one number, or a vector of 1 to {_LONGEST:,}; "
                f"not {given!r:.60}"
            )
        return checked_values(values.astype(float), values.shape, self)
