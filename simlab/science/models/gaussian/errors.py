"""The exact laws of linear and quadratic classifiers on normal classes."""

from collections.abc import Sequence

import numpy as np

from simlab.science.core.classifiers import Constant, Form, Linear, Opaque, Quadratic
from simlab.science.core.confusion import Confusion
from simlab.science.core.normal_scores import NormalScores
from simlab.science.core.responses import Law, Need
from simlab.science.numerics import quadratic_kernels
from simlab.science.numerics.arrays import Floats, packed, row_sums
from simlab.science.numerics.normals import Normals, normal_error

_ONE_EACH = np.eye(2)


def exact_law(
    form: Form, need: Need, components: Sequence[Normals], c: Floats, mixing: Floats = _ONE_EACH
) -> Law | None:
    """For normals that have just the features of the form.

    `mixing` is (classes, components): each component's share of the one class that it is in.
    """
    labels = mixing.argmax(axis=0)
    match form:
        case Linear() if form.settles(need):
            weights, offset = form.weights[:, 0], form.offset_of(need)
            means = np.stack([row_sums(weights * each.means) for each in components]) + offset.T
            spreads = np.sqrt([row_sums(each.loadings(weights) ** 2) for each in components])
            if need != "labels":
                masses = mixing.sum(axis=0)[:, None] * c[labels]
                return NormalScores(means, spreads, labels, masses, need)
            errors = normal_error(means, spreads, labels[:, None] == 1)
        case Quadratic() if form.settles(need):
            each = zip(components, labels, strict=True)
            errors = np.stack([quadratic_error(*_diagonalised(form, one), y) for one, y in each])
        case _:
            return None
    return Confusion(errors if mixing is _ONE_EACH else (mixing[..., None] * errors).sum(1), c=c)


def tested_note(form: type[Form], need: Need, test_points: int, classes: int) -> str | None:
    """What a model of normal classes says of the laws that `exact_law` may lack."""
    if classes > 2 and form is not Constant:
        return f"True values come from {test_points:,} test points, equally many from each class."
    points = f"from {test_points:,} test points, half from each class."
    if need == "labels" and form is Opaque:
        return f"The true error of a classifier that is neither linear nor quadratic comes {points}"
    if need != "labels" and form not in (Linear, Constant):
        return f"For a nonlinear classifier, true measures such as the AUC come {points}"
    return None


def quadratic_error(squares: Floats, slopes: Floats, offset: Floats, label: int) -> Floats:
    """The same for the score offset + Σ (squares·z² + slopes·z), where z is standard normal."""
    called1 = quadratic_kernels.chance_positive(packed(squares), packed(slopes), packed(offset))
    return 1 - called1 if label else called1


def _diagonalised(form: Quadratic, normals: Normals) -> tuple[Floats, Floats, Floats]:
    quadratic, weights = packed(form.quadratic[:, 0]), form.weights[:, 0]
    roots, means = packed(normals.dense_roots()), normals.means - form.origin[:, 0]
    pull = row_sums(quadratic * means[:, None])
    squares, axes = np.linalg.eigh(roots.transpose(0, 2, 1) @ quadratic @ roots)
    slopes = (weights + 2 * pull)[:, None] @ roots @ axes
    return squares, slopes[:, 0], row_sums((weights + pull) * means) + form.offset[:, 0]
