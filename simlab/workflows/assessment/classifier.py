"""The classifier that `assess` trains, as a scikit-learn estimator."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.metaestimators import available_if

from simlab.caching import cached_property
from simlab.classifiers import RuleAdapter
from simlab.errors import InputError, listed
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.sampling import label_type
from simlab.science.numerics.arrays import Floats
from simlab.tables import Table
from simlab.tables.grid import tidy
from simlab.workflows.assessment.inputs import GAP, imputes
from simlab.workflows.assessment.performance import typed_labels
from simlab.workflows.assessment.problem import Problem


class TableClassifier(RuleAdapter):
    """The classifier that `simlab.assess` trained, as a scikit-learn estimator.

    Get it from `Assessment.classifier`. It takes samples as the table's file has them, and
    transforms, imputes and selects their features itself. A DataFrame needs only the features in
    use, and an array all those of the table.

    Parameters
    ----------
    table : Table
        The table that was assessed. It says how to read new samples.
    pose : callable
        The function that trains the rule on a table.
    imputes : bool
        Whether new samples may have missing values.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, in sorted order.

    Examples
    --------
    >>> import pandas as pd
    >>> import simlab
    >>> marker = [0] * 16 + [1] * 4 + [0] * 4 + [1] * 16
    >>> table = pd.DataFrame({"marker": marker, "status": ["control"] * 20 + ["sick"] * 20})
    >>> classifier = simlab.assess(table, "status").classifier
    >>> classifier.predict(pd.DataFrame({"marker": [1, 0]})).tolist()
    ['sick', 'control']
    """

    def __init__(self, table: Table, pose: Callable[[Table], Problem], imputes: bool) -> None:
        self.table, self.pose, self.imputes = table, pose, imputes

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Repeat the whole procedure, with any selection, on other samples of the same classes.

        Parameters
        ----------
        X : DataFrame or array_like of shape (samples, features)
            The samples, with all the features that the rule may choose from.
        y : array_like of shape (samples,)
            Their labels.

        Returns
        -------
        TableClassifier
            This object, fitted.
        """
        numbers = pd.Index(typed_labels(self.table.classes)).get_indexer(np.ravel(y))
        if (numbers < 0).any():
            raise InputError(f"y must hold only the labels {listed(self.table.classes)}")
        values = self._values(X, range(len(self.table.features)))
        labels = numbers.astype(label_type(len(self.table.classes)))
        return self.trained_on(replace(self.table, values=values, labels=labels, groups=()))

    def trained_on(self, table: Table) -> Self:
        self.table_, self.classes_ = table, np.sort(typed_labels(table.classes))
        self.n_features_in_ = len(table.features)
        self.__dict__.pop("_problem", None)
        return self

    @available_if(lambda self: self._problem.gives("scores"))
    def decision_function(self, X: ArrayLike) -> Floats:
        """Score new samples, if the rule gives scores.

        Parameters
        ----------
        X : DataFrame or array_like of shape (samples, features)
            The samples, as in `predict`.

        Returns
        -------
        ndarray of shape (samples,)
            Numbers that rise with the evidence for `classes_[1]`.
        """
        return self._respond("scores", X)

    @available_if(lambda self: self._problem.gives("probabilities"))
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Give each new sample's probability of each class, if the rule gives probabilities.

        Parameters
        ----------
        X : DataFrame or array_like of shape (samples, features)
            The samples, as in `predict`.

        Returns
        -------
        ndarray of shape (samples, classes)
            The probabilities, in the order of `classes_`.
        """
        return self._respond("probabilities", X)

    def __getstate__(self) -> dict[str, Any]:
        """Training is seeded, so it is simply repeated after loading."""
        return {key: value for key, value in super().__getstate__().items() if key != "_problem"}

    @cached_property
    def _problem(self) -> Problem:
        return self.pose(getattr(self, "table_", self.table))

    @property
    def _classifiers(self) -> Classifiers:  # type: ignore[override]
        return self._problem.trained.classifiers

    @property
    def _labels(self) -> NDArray[Any]:  # type: ignore[override]
        return typed_labels(self.table.classes)

    def _points(self, X: ArrayLike) -> NDArray[Any]:
        trained, values = self._problem.trained, self._values(X, self._problem.columns)
        if trained.setting.space.discrete:
            return replace(self.table, values=values).bins()[0]
        if imputes(trained.rule):
            return values
        return np.where(np.isnan(values), trained.sample.features[0].mean(axis=0), values)

    def _values(self, X: ArrayLike, columns: Any) -> NDArray[np.float64]:
        """As the table holds them. Features that are not among the `columns` are 0."""
        table, names = self.table, [self.table.features[column] for column in columns]
        frame = self._as_frame(X, names)
        values = np.zeros((len(frame), len(table.features)))
        values[:, columns] = table.recipe.apply(frame, names)
        for column in np.flatnonzero(~np.isfinite(values).all(axis=0)):
            levels, gaps = table.levels[column] or (), np.isnan(values[:, column])
            is_binned = self._problem.cell.setting.space.discrete
            if GAP in levels:
                values[gaps, column] = levels.index(GAP)
            elif is_binned or not self.imputes or np.isinf(values[:, column]).any():
                raise InputError(f"{table.features[column]!r} has a missing or infinite value")
        return values

    def _as_frame(self, X: ArrayLike, needed: list[str]) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            return X.rename(columns=tidy)
        frame = pd.DataFrame(X)
        for names in (self.table.features, self.table.recipe.counted, needed):
            if len(names) == frame.shape[1]:
                return frame.set_axis(list(names), axis=1)
        raise InputError(
            f"X has {frame.shape[1]:,} features, but the classifier was trained on "
            f"{len(self.table.features):,}; give a DataFrame, whose names tell which is which"
        )
