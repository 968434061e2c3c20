"""Classifiers that read a few features, and of all the others only their sum."""

from typing import NamedTuple

import numpy as np

from simlab.science.classifiers.mapped import Columns, Mapped
from simlab.science.core.classifiers import Classifiers
from simlab.science.numerics.arrays import Bools

OTHERS = -1
"""The number of the feature that is that sum."""


class FewAndTotal(NamedTuple):
    classifiers: Classifiers
    """The same ones. Their form names the features that they read, of which the last is OTHERS."""
    is_counted: Bools
    """(trials, features): those that make up the total. They take any other to be 0."""


def few_and_total(classifiers: Classifiers, trials: int, features: int) -> FewAndTotal | None:
    """Of one classifier a trial, if it selects features after a map that `reads_total`."""
    form = classifiers.form()
    link, is_spared = form.classifiers, np.ones((trials, 1), bool)
    while isinstance(link, Mapped) and (spared := link.mapping.spared) is not None:
        link, is_spared = link.classifiers, is_spared & spared[:, 0]
    if not (isinstance(link, Mapped) and link.mapping.reads_total):
        return None
    inner = link.classifiers.form()
    if inner.features is None or not np.diff(np.sort(inner.features)).all():
        return None
    numbers = (
        np.tile(np.arange(features), (trials, 1, 1)) if form.features is None else form.features
    )
    is_counted = np.zeros((trials, features), bool)
    np.put_along_axis(is_counted, numbers[:, 0], is_spared, axis=1)
    few = Columns(numbers).among(inner.features)
    all_but_last = Columns(np.tile(np.arange(few.shape[2]), (trials, 1, 1)))
    narrow = Mapped(Mapped(inner.classifiers, all_but_last), link.mapping)
    read = np.dstack([few, np.full((trials, 1, 1), OTHERS)])
    return FewAndTotal(Mapped(narrow, Columns(read)), is_counted)
