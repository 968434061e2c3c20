"""Checking what a user's batched rule returns, before a kernel trusts its shape."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from simlab.science.core.classifiers import BinTable, Classifiers
from simlab.science.core.samples import TrainingSets
from simlab.science.core.sampling import label_type
from simlab.science.core.setting import Setting

Fit = Callable[[Any, TrainingSets, Setting], Classifiers]


def checking(fit: Fit) -> Fit:
    @wraps(fit)
    def checked_fit(rule: Any, training: TrainingSets, setting: Setting) -> Classifiers:
        classifiers = fit(rule, training, setting)
        _check(classifiers, training, setting.space.size, f"`fit` of `{rule.label}`")
        return classifiers

    return checked_fit


def _check(classifiers: object, training: TrainingSets, size: int, source: str) -> None:
    if not isinstance(classifiers, Classifiers):
        raise TypeError(f"{source} must return `Classifiers`, not {type(classifiers).__name__}")
    trials, sets = training.shape
    if (form := classifiers.form()).features is None:
        shapes = {
            "weights": (trials, sets, size),
            "offset": (trials, sets),
            "quadratic": (trials, sets, size, size),
            "labels": (size, trials, sets) if isinstance(form, BinTable) else (trials, sets),
        }
        for name, shape in shapes.items():
            if hasattr(form, name):
                _require(getattr(form, name), shape, f"{source}: {name}")
    few = np.ascontiguousarray(training.sample.features[:, :3])
    labels = classifiers.predict(few)
    _require(labels, (trials, few.shape[1], sets), f"{source}: predictions")
    if labels.dtype != label_type(classes := training.sample.classes):
        wanted = "booleans" if classes == 2 else f"uint8 for {classes} classes"
        raise TypeError(f"{source}: predictions must be {wanted}, not {labels.dtype}")


def _require(array: Any, shape: tuple[int, ...], what: str) -> None:
    if not isinstance(array, np.ndarray) or array.shape != shape:
        raise ValueError(f"{what} must be an array of shape {shape}, not {np.shape(array)}")
    if np.isnan(array).any():
        raise ValueError(f"{what} must not be NaN")
