"""Outputs that are written for one trial at a time."""

from __future__ import annotations  # so that `help` shows the types by their short names

import copy
import traceback
from abc import abstractmethod
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simlab.errors import InputError
from simlab.science.adapters.one_sample import OneClassifier, as_matrix, checked_number
from simlab.science.batch import Batch, telling_batches
from simlab.science.cell import Cell
from simlab.science.core.faults import checked_values, raise_machine_fault
from simlab.science.core.kinds import Labelled
from simlab.science.numerics.arrays import Floats, Ints
from simlab.science.outputs.base import Output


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

    @abstractmethod
    def record_one(
        self, X: NDArray[Any], y: Ints, classifier: Any, distribution: Any
    ) -> float | Mapping[str, float]:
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
        float or dict of str to float
            One number, or named numbers with the same names every time. NaN means undefined.
        """

    def variables(self, cell: Cell) -> tuple[str, ...]:
        problem = ""
        for batch in telling_batches(cell):
            for rule in range(len(cell.rules)):
                try:
                    return tuple(self.compute(batch, rule))
                except Exception as error:
                    raise_machine_fault(error)
                    problem = problem or traceback.format_exc()
        raise InputError(f"failed in every trial that was tried, like this:\n{problem}")

    def compute(self, batch: Batch, rule: int) -> Mapping[str, Floats]:
        return batch.cached((self, rule), lambda: self._record(batch, rule))

    def _record(self, batch: Batch, rule: int) -> dict[str, Floats]:
        rows = [self._named(self._call(batch, rule, place)) for place in range(len(batch.trials))]
        if any(row.keys() != rows[0].keys() for row in rows):
            raise ValueError(f"`{self.label}` must return the same names in every trial")
        shape = (len(rows),)
        return {
            key: checked_values(np.array([row[key] for row in rows]), shape, self)
            for key in rows[0]
        }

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

    def _named(self, found: Any) -> dict[str, float]:
        if not isinstance(found, Mapping):
            return {self.label: checked_number(found, self.label)}
        prefix = f"{self.name}_" if self.name else ""
        return {f"{prefix}{key}": checked_number(each, self.label) for key, each in found.items()}
