"""Whole studies of more than two classes, against the reference and against themselves."""

import numpy as np
import pytest
from scipy import stats

import simlab
from simlab import InputError
from simlab.extending import JointModel, SimpleModel, SimpleRule
from simlab.science.core.sampling import Sampling
from simlab.spec.study import prepare
from tests.helpers import assert_mean, cli, simulate_in_memory

COSTS = [[0, 1, 1.1], [2.3, 0, 1.3], [4.7, 3.1, 0]]
COST = {"kind": "cost", "matrix": COSTS}
BINS = {"kind": "dirichlet", "bins": 4, "c": [0.5, 0.3, 0.2]}
LINE = {"kind": "gaussian", "features": 1, "classes": [{"mean": -1}, {}, {"mean": 2}]}
WISHART = {"kind": "normal_wishart", "features": 2, "nu": 2, "kappa": 6, "scale": 0.9}


def study(model, rules=("obc",), n=12, **more):
    return {"seed": 3, "model": model, "sample": {"n": n}, "rules": list(rules), **more}


def test_the_reference_cost():
    spec = study(BINS, [{"kind": "obc", "costs": COSTS}], measures=[COST])
    costs = simulate_in_memory(spec, 400_000)["true_measure"].ravel()
    assert abs(costs.mean() - 0.8601) < 4 * np.hypot(0.0002, stats.sem(costs))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shared", "n", "obc", "spread", "lda"),
    [
        (False, 10, 0.160, 0.066, 0.247),
        (False, 140, 0.130, 0.057, 0.152),
        (True, 10, 0.148, 0.091, 0.213),
        (True, 140, 0.126, 0.082, 0.127),
    ],
)
def test_the_five_classes_of_dalton_and_yousefi(shared, n, obc, spread, lda):
    blocks = [{"mean": [0, 0], "nu": 12}, *({"mean": [x, y]} for x in (1, -1) for y in (1, -1))]
    model = WISHART | {"classes": blocks, "shared": shared, "test_points": 2500}
    spec = study(model, ["obc", "lda"], sample={"n": n, "scheme": "stratified"})
    errors = simulate_in_memory(spec, 5000)["true_error"]
    # The figures were read from a plot, to about 0.002.
    assert (abs(errors.mean(axis=1) - [obc, lda]) < 0.002 + 3 * stats.sem(errors, axis=1)).all()
    assert errors[0].std() == pytest.approx(spread, abs=0.002 + 3 * spread / 5000**0.5)


def test_true_errors_against_normal_integrals():
    spec = study(
        LINE | {"c": [0.2, 0.3, 0.5]},
        ["nearest_mean"],
        sample={"sizes": [900] * 3, "scheme": "stratified"},
        record=["class_errors"],
    )
    _, sample = prepare(spec).cells[0].draw(range(40))
    means = np.array(
        [
            [x[y == k].mean() for k in range(3)]
            for x, y in zip(sample.features, sample.labels, strict=True)
        ]
    )
    low, high = (means[:, :2] + means[:, 1:]).T / 2
    errors = [
        stats.norm.sf(low + 1),
        stats.norm.cdf(low) + stats.norm.sf(high),
        stats.norm.cdf(high - 2),
    ]
    found = simulate_in_memory(spec, 40)
    for label, expected in enumerate(errors):
        assert_mean(found[f"class{label}_error"][0] - expected, 0)
    assert_mean(found["true_error"][0] - np.array([0.2, 0.3, 0.5]) @ errors, 0)


def test_the_bayes_error_on_bins():
    model = {
        "kind": "discrete",
        "classes": [{"p": [3, 1]}, {"p": [1, 1]}, {"p": [0, 1]}],
        "c": [0.4, 0.4, 0.2],
    }
    found = simulate_in_memory(study(model, ["histogram"], n=5000), 2)
    np.testing.assert_allclose([found["optimal_error"], found["true_error"][0]], 1 - 0.3 - 0.2)


@pytest.mark.parametrize(
    ("released", "with_blocks"),
    [
        (
            {"kind": "discrete", "p": [3, 1], "q": [1, 2], "c": 0.3},
            {"kind": "discrete", "classes": [{"p": [3, 1]}, {"p": [1, 2]}], "c": [0.3, 0.7]},
        ),
        (
            {"kind": "dirichlet", "bins": 3, "alpha1": 2, "c": {"beta": [2, 3]}},
            {
                "kind": "dirichlet",
                "bins": 3,
                "classes": [{}, {"alpha": 2}],
                "c": {"dirichlet": [2, 3]},
            },
        ),
        (
            {"kind": "gaussian", "features": 2, "mean1": 1, "covariance1": {"ar": 0.5}},
            {
                "kind": "gaussian",
                "features": 2,
                "classes": [{"mean": 0}, {"mean": 1, "covariance": {"ar": 0.5}}],
            },
        ),
        (
            WISHART | {"mean1": [1, 1], "nu0": 9},
            WISHART | {"classes": [{"nu": 9}, {"mean": [1, 1]}]},
        ),
        (WISHART, WISHART | {"classes": 2}),
    ],
)
def test_two_classes_in_blocks_give_the_released_numbers(released, with_blocks):
    first, second = (
        simulate_in_memory(study(model, estimators=["loo", "bayes"]), 3)
        for model in (released, with_blocks)
    )
    np.testing.assert_equal(first, second)


@pytest.mark.parametrize(
    ("model", "trials"),
    [
        (BINS, 100_000),
        (BINS | {"c": {"dirichlet": [1, 0.5, 2]}}, 100_000),
        (BINS | {"c": {"beta": [1, 2]}}, 100_000),
        (WISHART | {"c": {"beta": [2, 2]}, "shared": True, "mean1": 1}, 20_000),
        pytest.param(
            WISHART | {"c": {"dirichlet": [1, 1, 2]}, "test_points": 900},
            2500,
            marks=pytest.mark.slow,
        ),
        pytest.param(
            WISHART | {"classes": 3, "shared": True, "test_points": 900},
            2500,
            marks=pytest.mark.slow,
        ),
    ],
)
def test_bayes_is_unbiased_and_calibrated_for_the_error_and_a_cost(model, trials):
    size = 2 if "beta" in model.get("c", ()) else 3
    costs = [row[:size] for row in COSTS[:size]]
    rule = {"kind": "obc" if model["kind"] == "dirichlet" else "lda", "costs": costs}
    spec = study(model, [rule], 8, estimators=["bayes"], record=["conditional_rms"])
    found = simulate_in_memory(spec | {"measures": [COST | {"matrix": costs}]}, trials)
    for name, rms, dearest in (
        ("error", "conditional_rms", 1),
        ("measure", "conditional_rms_measure", 4.7),
    ):
        deviation = (found[f"estimated_{name}"] - found[f"true_{name}"]).ravel()
        assert_mean(deviation, 0)
        excess = deviation**2 - found[rms].ravel() ** 2
        # Where both come from test points, those add a variance of their own.
        noise = 2 * (dearest / 3) ** 2 / 900 if model.get("test_points") else 0
        assert -4 * stats.sem(excess) < excess.mean() < 4 * stats.sem(excess) + noise


def test_the_credible_interval_covers_a_cost():
    spec = study(
        BINS | {"c": {"dirichlet": [1, 1, 1]}},
        intervals=[{"kind": "bayes", "measure": COST, "draws": 199}],
    )
    found = simulate_in_memory(spec, 4000)
    truth = found["true_measure"].ravel()
    assert_mean(
        (found["interval_low"].ravel() < truth) & (truth < found["interval_high"].ravel()), 0.95
    )


@pytest.mark.parametrize("model", [BINS, LINE, {"kind": "gaussian", "features": 5, "classes": 4}])
def test_recommended_covers(model):
    spec = study(model, ["histogram" if model is BINS else "lda"], 40, intervals=["recommended"])
    found = simulate_in_memory(spec, 400)
    covered = (found["interval_low"] <= found["true_error"]) & (
        found["true_error"] <= found["interval_high"]
    )
    assert covered.mean() > 0.93


class ThreeBlobs(SimpleModel):
    def points(self, label, count, rng):
        return 2 * label + rng.normal(size=(count, 1))


class ThreeSteps(JointModel):
    classes: int = 3

    def labelled_points(self, count, rng):
        y = rng.integers(3, size=count)
        return 2 * y[:, None] + rng.normal(size=(count, 1)), y


class NearestEven(SimpleRule):
    def train(self, X, y, rng):
        return lambda new: (new[:, 0] / 2).round().clip(0, 2)


@pytest.mark.parametrize(
    "model",
    [
        {"kind": "three_blobs", "classes": 3},
        "three_steps",
        {"kind": "mixture", "features": 1, "classes": [[{"mean": mean}] for mean in (0, 2, 4)]},
    ],
)
def test_users_models_and_rules(model):
    errors = simulate_in_memory(study(model, [NearestEven()], 30), 20)["true_error"]
    assert_mean(errors.ravel(), 4 / 3 * stats.norm.sf(1))


def test_a_field_called_classes_is_simlabs_unless_the_users_code_reads_it():
    class FiveBlobs(ThreeBlobs):
        classes: int = 5

    class MergedTypes(FiveBlobs):
        def points(self, label, count, rng):
            return rng.normal(rng.integers(self.classes, size=(count, 1)))

    assert prepare(study(FiveBlobs(), ["lda"])).cells[0].setting.classes == 5
    with pytest.raises(InputError, match="`classes` of MergedTypes clashes"):
        prepare(study("merged_types", ["lda"]))


ESTIMATORS = [
    "resub",
    "loo",
    "cv",
    "boot632plus",
    "holdout",
    "subsampling",
    "optimism",
    "lpo",
    "plug_in",
    "bayes",
]
INTERVALS = [
    "holdout",
    "wald",
    "corrected_t",
    "conservative_z",
    "nested_cv",
    "recommended",
    {"kind": "bayes", "draws": 50},
]
TUNED = {
    "kind": "tuned",
    "candidates": ["obc", {"kind": "obc", "costs": COSTS}],
    "by": {"kind": "cv", "folds": 2},
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "rules"),
    [
        (BINS, ["histogram", "plug_in", "bagging", "jackknife", TUNED]),
        ({"kind": "dataset", "path": "sklearn:iris", "classes": "all", "discretize": 2}, ["obc"]),
        (
            WISHART | {"classes": 3, "test_points": 90},
            [
                "majority",
                "plug_in",
                "qda",
                "tree",
                TUNED,
                "binned",
                {"kind": "bagging", "base": "knn", "members": 3},
            ],
        ),
    ],
)
def test_everything_runs_and_no_number_follows_the_batch(model, rules):
    spec = study(
        model, rules, 21, estimators=ESTIMATORS, intervals=INTERVALS, record=["conditional_rms"]
    )
    spec |= {"measures": [COST, "brier", "log_loss"]}
    whole, last = simulate_in_memory(spec, 3), simulate_in_memory(spec, 1, first=2)
    for name, values in whole.items():
        np.testing.assert_allclose(values[..., 2:], last[name], rtol=1e-9, err_msg=name)
        assert name == "conditional_rms_measure" or np.isfinite(values).all(), name


def test_a_store_and_its_analysis(tmp_path):
    spec = study(
        BINS,
        estimators=["loo", "bayes"],
        measures=[COST],
        record=["conditional_rms", "class2_error"],
    )
    simlab.run(spec, tmp_path / "a.zarr", trials=50, workers=1)
    result = simlab.run(spec, tmp_path / "a.zarr", trials=100, workers=1)
    assert np.isfinite(result.class2_error).all()
    rms = simlab.estimator_rms(result, measure="cost").sel(estimator="bayes")
    np.testing.assert_allclose(rms.values.ravel(), result.conditional_rms_measure.values.ravel())
    assert cli("replay", tmp_path / "a.zarr", "--trial", 3).status == 0
    with pytest.raises(InputError, match="two classes"):
        simlab.determination.cod_trials(result)


@pytest.mark.parametrize(
    ("n", "c", "sizes"),
    [
        (10, (1 / 3,) * 3, (4, 3, 3)),
        (12, (0.5, 0.3, 0.2), (6, 4, 2)),
        (7, (0.1, 0.45, 0.45), (1, 3, 3)),
    ],
)
def test_largest_remainders(n, c, sizes):
    assert Sampling(n=n, scheme="stratified").class_sizes(c) == sizes


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("rules: [svm]", "line 4: rules[0]: `svm` is for two classes, but there are 3"),
        ("rules: [logistic]", "`logistic` is for two classes"),
        ("rules: [scobc]", "`scobc` is for two classes"),
        ("rules: [{kind: obc, linear: true}]", "rules[0].linear: is for two classes"),
        ("rules: [{kind: lda, priors: 0.3}]", "priors: is for 2 classes, but there are 3"),
        (
            "rules: [{kind: lda, costs: [[0, 1], [1, 0]]}]",
            "line 4: rules[0].costs: must have 3 rows",
        ),
        ("measures: [auc]", "line 4: measures[0]: `auc` is for two classes"),
        ("measures: [sensitivity]", "`sensitivity` is for two classes"),
        ("intervals: [{kind: corrected_t, measure: auc}]", "`auc` is for two classes"),
        (
            "measures: [{kind: cost, matrix: [[0, 1], [1, 0]]}]",
            "line 4: measures[0].matrix: must have 3",
        ),
        ("estimators: [{kind: loo, c: 0.4}]", "c: is for 2 classes"),
        ("record: [class3_error]", "only 3 classes"),
        ("prior: {kind: normal_wishart, mean1: 1}", "prior.mean1: is for two classes"),
        (
            "prior: {kind: normal_wishart, classes: 4}",
            "prior.classes: gives 4 classes, but there are 3",
        ),
        ("sample: {n: 9, scheme: stratified, n0: 3}", "n0: is for two classes"),
        ("sample: {n: 9, scheme: stratified, sizes: [3, 3, 4]}", "sizes: sum to 10"),
        (
            "model: {kind: dirichlet, bins: 2, c: [0.5, 0.3, 0.3]}",
            "line 4: model.c: the probabilities of the classes must sum to 1, not 1.1",
        ),
        (
            "model: {kind: dirichlet, bins: 2, classes: 4, c: [0.5, 0.3, 0.2]}",
            "c: is for 3 classes",
        ),
        (
            "model: {kind: gaussian, features: 2, classes: [{}, {}, {mean: [1]}]}",
            "model.classes[2].mean: has 1 values",
        ),
        (
            "model: {kind: gaussian, features: 2, classes: [{}, {}, {men: 1}]}",
            "classes[2].men: unknown key",
        ),
        (
            "model: {kind: gaussian, features: 2, classes: 3, bayes_error: 0.1}",
            "bayes_error: is for two",
        ),
        ("model: {kind: discrete, classes: [{p: [1]}, {p: [-1]}]}", "classes[1].p[0]: must be"),
        ("model: {kind: dirichlet, bins: 2, classes: 1}", "classes: must be a number from 2"),
    ],
)
def test_refusals_name_their_line(tmp_path, change, message):
    lines = {
        "model": "{kind: gaussian, features: 2, classes: 3}",
        "sample": "{n: 9}",
        "rules": "[obc]",
    }
    key = change.partition(":")[0]
    text = [f"{name}: {value}" if name != key else "" for name, value in lines.items()]
    (tmp_path / "a.yaml").write_text("\n".join([*text, change]))
    with pytest.raises(InputError) as caught:
        prepare(tmp_path / "a.yaml")
    assert message in str(caught.value)


def test_exact_results_and_the_cod_are_for_two_classes():
    with pytest.raises(InputError, match="for two classes"):
        simlab.exact(study(BINS, ["histogram"]))
    with pytest.raises(InputError, match="for two classes"):
        simlab.cod("sklearn:iris", "label", classes="all", discretize=2)
    with pytest.raises(InputError, match="for two classes"):
        simlab.determination.true_cod({"kind": "discrete", "p": [1, 2], "classes": 3})


def test_exact_results_follow_the_costs_of_two_classes():
    model = {"kind": "dirichlet", "bins": 3, "c": {"beta": [2, 2]}}
    spec = study(model, [{"kind": "obc", "costs": [[0, 1], [4, 0]]}], 6, estimators=["loo"])
    exact, found = simlab.exact(spec), simulate_in_memory(spec, 50_000)
    assert_mean(found["true_error"].ravel(), exact.true_mean.item())
    assert_mean(found["estimated_error"].ravel(), exact.estimate_mean.item())


@pytest.mark.parametrize("kind", ["lda", "qda"])
def test_costs_keep_the_true_error_of_two_classes_exact(kind):
    """A miss that costs four times as much counts as a class four times as common."""
    rules = [
        {"kind": kind, "costs": [[1, 2], [4, 0]]},
        {"kind": kind, "priors": 0.2, "name": "same"},
    ]
    model = {"kind": "gaussian", "features": 2, "mean1": 1}
    errors = simulate_in_memory(study(model, rules, 30), 5)["true_error"]
    np.testing.assert_allclose(errors[0], errors[1])
