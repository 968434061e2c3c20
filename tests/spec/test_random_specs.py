"""Random valid specs run, give values in range, and give each value whatever else they list."""

import json
import random
from itertools import product

import numpy as np
import pytest

from simlab.errors import InputError
from simlab.spec.study import prepare
from tests.helpers import simulate_in_memory

pytestmark = pytest.mark.filterwarnings("ignore:.*(has no meaning|will be optimistic):UserWarning")

TRIALS = 6
ROUNDING = 1e-6


def kind(kind, **parameters):
    return {"kind": kind, **parameters}


def on_bins(draw, classes):
    bins = draw.choice([2, 3, 6])
    if classes > 2:
        return kind(
            "dirichlet", bins=bins, c=draw.choice([[0.5, 0.3, 0.2], {"dirichlet": [2] * 3}])
        )
    c = draw.choice([0.5, 0.3, 0.8])
    return draw.choice(
        [
            kind("dirichlet", bins=bins, alpha=draw.choice([0.3, 1]), c=c),
            kind("dirichlet", bins=bins, c={"beta": [2, 1]}),
            kind("zipf", bins=bins, alpha=1, c=c),
            kind("discrete", p=[3, 1, 0], q=[0, 1, 2], c=c),
            kind("logic", gate="xor", predictive_power=draw.choice([0.8, 1])),
        ]
    )


def on_features(draw, classes):
    size = {"features": draw.choice([1, 2, 3, 12]), "test_points": 200}
    wishart = kind("normal_wishart", **size, nu=2, kappa=15, scale=4, shared=draw.random() < 0.5)
    if classes > 2:
        wine = kind("dataset", path="sklearn:wine", classes="all", top_variance=3)
        return draw.choice([wishart | {"classes": classes}, wine])
    c = draw.choice([0.5, 0.3, 0.8])
    return draw.choice(
        [
            wishart | {"mean1": 1, "c": c},
            kind("gaussian", **size, c=c, mean1=draw.choice([0, 1, 8])),
            kind("gaussian", **size, c=c, mean1=1, covariance1=4),
            kind("logistic", **size, c=c, auc=0.8),
            kind("mixture", **size, classes=[[{"mean": -1}, {"mean": 2}], [{"mean": 1}]]),
            kind("dataset", path="sklearn:breast_cancer", top_variance=3),
        ]
    )


def sample(draw, classes):
    n = draw.choice([4, 7, 12, 19])
    sizes = [draw.choice([1, 2, 5, 9]) for _ in range(classes)]
    stratified = {"scheme": "stratified"}
    return draw.choice([{"n": n}, {"n": n} | stratified, {"sizes": sizes} | stratified])


def rule_on_bins(draw):
    ties = kind("histogram", ties=draw.choice([0, 1, "random"]))
    return draw.choice([ties, *map(kind, ["obc", "plug_in", "majority", "max_mean_accuracy"])])


def rule_on_features(draw):
    plain = ["lda", "qda", "dlda", "nearest_mean", "obc", "plug_in", "svm", "tree", "logistic"]
    chosen = draw.choice(
        [
            *map(kind, plain),
            kind("lda", priors="estimated"),
            kind("knn", neighbors=draw.choice([1, 2, 3])),
            kind("logistic", **{draw.choice(["l1", "l2"]): draw.choice([0.1, 3])}),
            kind("binned", base=rule_on_bins(draw)),
        ]
    )
    return chosen | draw.choice([{}, {}, {"select": kind("ttest", features=1)}])


def step(draw):
    plain = ["standardize", "impute", "one_hot", "backward", "undersample", "oversample", "smote"]
    counted = ["ttest", "variance", "forward"]
    chosen = draw.choice(
        [
            *map(kind, plain),
            *(kind(name, features=draw.choice([1, 2])) for name in counted),
            kind("pca", components=draw.choice([1, 2])),
            kind("threshold", at=draw.choice([0.3, "prevalence"])),
            kind("recalibrate", slope=draw.random() < 0.5, by=draw.choice(["resub", "loo"])),
        ]
    )
    return chosen | {"once": draw.random() < 0.25}


def rule(draw, is_discrete, depth=2):
    if not depth or draw.random() < 0.4:
        return rule_on_bins(draw) if is_discrete else rule_on_features(draw)
    base, other = (rule(draw, is_discrete, depth - 1) for _ in range(2))
    rivals = [base | {"name": "one"}, other | {"name": "other"}]
    return draw.choice(
        [
            kind("bagging", base=base, members=3, stratify=draw.random() < 0.5),
            kind("jackknife", base=base),
            kind("pipeline", steps=[step(draw)], base=base),
            kind("pipeline", steps=[step(draw), step(draw)], base=base),
            kind("tuned", candidates=rivals, by=kind("cv", folds=2)),
        ]
    )


def estimator(draw, classes):
    weights = draw.choice([{}, {}, {"c": 0.3 if classes == 2 else [0.2, 0.3, 0.5]}])
    splits = weights | {"stratify": draw.random() < 0.5}
    bootstraps = ["boot0", "boot632", "boot632plus", "optimism"]
    return draw.choice(
        [
            *(kind(name, **weights) for name in ("resub", "loo", "plug_in", "bolstered")),
            *(kind(name, resamples=4, **splits) for name in bootstraps),
            *map(kind, ["bayes", "lpo", "inner", "bbc"]),
            kind("cv", folds=draw.choice([2, 3]), repeats=draw.choice([1, 2]), **splits),
            kind("holdout", **splits),
            kind("subsampling", repeats=3, **splits),
        ]
    )


def measure(draw, classes):
    of_labels = ["sensitivity", "specificity", "ppv", "npv", "balanced_error"]
    of_scores = ["auc", "brier", "log_loss", "calibration_slope", "calibration_intercept"]
    matrix = [[abs(y - i) * (1 + y) for i in range(classes)] for y in range(classes)]
    others = [kind("class_error", number=classes - 1), kind("cost", matrix=matrix)]
    return draw.choice([*map(kind, of_labels + of_scores), *others])


def interval(draw, measures):
    aim = {"measure": draw.choice(measures)["name"]} if measures and draw.random() < 0.5 else {}
    return aim | draw.choice(
        [
            kind("holdout"),
            kind("recommended"),
            kind("wald", folds=3),
            kind("corrected_t", repeats=3, test_fraction=0.3),
            kind("conservative_z", repeats=2, halvings=2, test_fraction=0.2),
            kind("nested_cv", folds=3, repeats=2),
            kind("bayes", draws=100),
        ]
    )


def is_valid(spec):
    try:
        prepare(spec)
    except InputError:
        return False
    return True


def random_spec(seed, is_discrete, classes):
    """Each part is drawn until simlab accepts it beside those before."""
    draw = random.Random(seed)
    makers = {
        "rules": lambda: rule(draw, is_discrete),
        "estimators": lambda: estimator(draw, classes),
        "measures": lambda: measure(draw, classes),
        "intervals": lambda: interval(draw, spec["measures"]),
    }
    for _ in range(20):
        model = (on_bins if is_discrete else on_features)(draw, classes)
        spec = {"seed": seed, "model": model, "sample": sample(draw, classes)}
        if is_valid(spec | {"rules": ["majority"]}):
            break
    for key, make in makers.items():
        spec[key] = []
        for attempt in range(30):
            longer = [*spec[key], make() | {"name": f"{key}{attempt}"}]
            if len(longer) <= 2 and is_valid(spec | {key: longer}):
                spec[key] = longer
    return spec


def assert_within(values, limits, what):
    low, high = limits
    assert not ((values < low - ROUNDING) | (values > high + ROUNDING)).any(), (what, values)


def assert_in_range(spec, found):
    (cell,) = prepare(spec).cells
    classes = cell.setting.classes
    assert np.isfinite(found["true_error"]).all()
    for name, values in found.items():
        if name.endswith("_error"):
            assert_within(values, (0, 1), name)
        for place, each in enumerate(cell.measures if name.endswith("_measure") else ()):
            assert_within(values[..., place, :], each.limits_for(classes), (name, each.label))
    for place, each in enumerate(cell.intervals):
        low, high = (found[f"interval_{end}"][:, place] for end in ("low", "high"))
        assert_within(np.stack([low, high]), each.target.limits_for(classes), each.label)
        assert not (low > high).any(), each.label


def parts(spec):
    """Smaller specs, each with where some variables' values stand in the whole."""
    bare = spec | {"estimators": [], "measures": [], "intervals": []}
    for r, rule in enumerate(spec["rules"]):
        alone = bare | {"rules": [rule]}
        yield alone, {"true_error": r}
        for e, each in enumerate(spec["estimators"]):
            yield alone | {"estimators": [each]}, {"estimated_error": (r, e)}
        for m, each in enumerate(spec["measures"]):
            yield alone | {"measures": [each]}, {"true_measure": (r, m)}
        for (e, one), (m, other) in product(
            *map(enumerate, (spec["estimators"], spec["measures"]))
        ):
            yield (
                alone | {"estimators": [one], "measures": [other]},
                {"estimated_measure": (r, e, m)},
            )
        for i, each in enumerate(spec["intervals"]):
            aim = [one for one in spec["measures"] if one["name"] == each.get("measure")]
            ends = {"interval_low": (r, i), "interval_high": (r, i)}
            yield alone | {"intervals": [each], "measures": aim}, ends


def check(seed, is_discrete, classes):
    spec = random_spec(seed, is_discrete, classes)
    print(json.dumps(spec))  # pytest shows it if the test fails
    whole = simulate_in_memory(spec, TRIALS)
    assert_in_range(spec, whole)
    # An estimator such as `inner` is refused without a rule that it suits.
    for part, places in (each for each in parts(spec) if is_valid(each[0])):
        later = simulate_in_memory(part, TRIALS - 2, first=2)
        for name, place in places.items():
            expected, message = whole[name][place][2:], f"{name} of {json.dumps(part)}"
            np.testing.assert_allclose(
                later[name].ravel(), expected, ROUNDING, ROUNDING, True, message
            )


@pytest.mark.parametrize("seed", range(12))
def test_random_specs_on_bins(seed):
    check(seed, is_discrete=True, classes=2)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 120))
@pytest.mark.parametrize(("is_discrete", "classes"), [(True, 2), (True, 3), (False, 2), (False, 3)])
def test_random_specs_of_every_sort(seed, is_discrete, classes):
    check(seed, is_discrete, classes)
