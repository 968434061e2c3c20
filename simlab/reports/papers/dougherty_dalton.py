"""Dougherty and Dalton, Scientific knowledge is possible with small-sample classification."""

import numpy as np
import xarray as xr

from simlab.analysis.comparison import difference
from simlab.analysis.laws import laws_of
from simlab.analysis.quantities import quantity
from simlab.analysis.summary import summarize
from simlab.reports.curves import draw_curves, metric_chart
from simlab.reports.distributions import density_chart
from simlab.reports.papers.exhibit import (
    Bench,
    Claim,
    Exhibit,
    clearly_negative,
    clearly_positive,
    everywhere,
    listed,
    shown,
)
from simlab.reports.plot import plot
from simlab.reports.style import COLOURS, Canvas, panels
from simlab.science.exact.bounds import loo_rms
from simlab.workflows.exact import exact


def regression(bench: Bench) -> Exhibit:
    name, remark = "nki_regression", ""
    if bench.nki:
        result = bench.simulate(name, model=bench.spec(name).model | {"path": str(bench.nki)})
    else:
        name = "breast_cancer_regression"
        result = bench.simulate(name)
        remark = "This is a stand-in. Give the paper's own table with --nki."
    loo = summarize(result, client=bench.client).sel(estimator="loo").squeeze()
    spreads = np.sqrt([loo.estimate_variance, loo.true_variance])
    claims = [
        Claim(
            "The true error's regression on leave-one-out is negligible (a slope within ±0.1).",
            f"slope {shown(loo, 'slope')}, correlation {shown(loo, 'correlation')}",
            abs(loo.slope) < 0.1,
        ),
        Claim(
            "The estimate has a large variance (more than the true error's).",
            "standard deviations {:.3f} and {:.3f}; ".format(*spreads)
            + f"means {shown(loo, 'estimate_mean')} and {shown(loo, 'true_mean')}",
            spreads[0] > spreads[1],
        ),
    ]
    chart = plot(result, "scatter", at={"estimator": "loo"}, client=bench.client)
    return Exhibit("True against estimated error on real data", name, chart, claims, remark)


def rms_and_max_bayes(bench: Bench) -> Exhibit:
    name = "loo_rms_vs_bayes_error"
    summary = summarize(bench.simulate(name), client=bench.client).squeeze()
    targets = np.arange(0.03, 0.1401, 0.005).round(3)
    curves = [_greatest_within(summary.rms.sel(n=n), targets) for n in summary.n]
    max_bayes = xr.DataArray(curves, {"n": summary.n.values, "λ": targets})
    with panels(2, share_x=False, share_y=False) as (chart, (left, right)):
        draw_curves(left, summary.rms, "bayes_error", "n", summary.rms_se)
        draw_curves(right, max_bayes, "λ", "n")
        left.set(xlabel="Bayes error", ylabel="RMS of leave-one-out")
        right.set(ylabel="maxBayes(λ)")
    needed = max_bayes.sel({"λ": 0.05}, drop=True)
    claims = [
        everywhere(
            "The RMS increases with the Bayes error (it never clearly falls).",
            summary.rms.diff("bayes_error")
            > -2 * np.hypot(summary.rms_se, summary.rms_se.shift(bayes_error=1)),
            "steps",
        ),
        Claim(
            "A small RMS needs a further assumption (for 0.05, a Bayes error under 0.25).",
            f"maxBayes(0.05) is {listed(needed, 3)}",
            (needed < 0.25).all(),
        ),
    ]
    remark = "maxBayes is interpolated between the simulated Bayes errors."
    return Exhibit("RMS against the Bayes error, and maxBayes", name, chart, claims, remark)


def _greatest_within(rms: xr.DataArray, targets: np.ndarray) -> np.ndarray:
    least_from_here = np.minimum.accumulate(rms.values[::-1])[::-1]
    return np.interp(targets, least_from_here, rms.bayes_error, left=np.nan, right=np.nan)


def conditional_densities(bench: Bench) -> Exhibit:
    name = "conditional_rms_densities"
    result = bench.simulate(name).squeeze("rule", drop=True)
    summary = summarize(result, client=bench.client)
    laws = list(laws_of(*quantity(result, "estimator_rms"), client=bench.client))
    chart = density_chart(laws, "RMS given the sample", Canvas())
    for colour, rms in zip(COLOURS, summary.rms.values, strict=False):
        chart.axes[0].plot(rms, 0, "^", color=colour, markersize=7, clip_on=False, zorder=3)
    (_, bayes), (_, loo) = laws
    low, high = bayes.quantiles([0.05, 0.95])
    tail = loo.mean((loo.x > 0.1) & (loo.x <= 0.2))
    of_bayes, of_loo = (summary.sel(estimator=label) for label in ("bayes", "loo"))
    bound = loo_rms(bench.spec(name).sample["n"])
    claims = [
        Claim(
            "The Bayesian estimate's RMS is very close to 0.05 (within 0.015, in 90% of samples).",
            f"the central 90% span {low:.4f} to {high:.4f}",
            low > 0.035 and high < 0.065,
        ),
        Claim(
            "Leave-one-out has a long tail, with substantial mass up to 0.2 (a fifth past 0.1).",
            f"{tail:.1%} of samples lie between 0.1 and 0.2",
            tail > 0.2,
        ),
        Claim(
            "The Bayesian estimate's unconditional RMS is less than half that of leave-one-out.",
            f"{shown(of_bayes, 'rms')} against {shown(of_loo, 'rms')}",
            2 * of_bayes.rms < of_loo.rms,
        ),
        Claim(
            "The distribution-free bound is too loose to be useful (above ½).",
            f"{bound:.4f}",
            bound > 0.5,
        ),
    ]
    remark = "The triangles mark the unconditional RMS. The bound lies far off the scale."
    return Exhibit("Densities of the sample-conditioned RMS", name, chart, claims, remark)


def three_classifiers(bench: Bench) -> Exhibit:
    name = "three_gaussian_classifiers"
    result = bench.simulate(name)
    summary, claims = summarize(result, client=bench.client), []
    for rule, printed in {"obc": 0.2007, "scobc": 0.2061, "plug_in": 0.2078}.items():
        found = summary.sel(rule=rule)
        claims.append(
            Claim(
                f"The expected error of {rule} is {printed} (within four standard errors).",
                shown(found, "true_mean"),
                abs(found.true_mean - printed) <= 4 * found.true_mean_se + 5e-5,
            )
        )
    gaps = difference(result, rule="scobc", client=bench.client)
    obc, plug_in = (gaps.sel(rule=rule) for rule in ("obc", "plug_in"))
    claims.append(
        Claim(
            "The optimal Bayesian classifier is best, and the plug-in classifier worst.",
            f"{shown(obc, 'true_mean')} and {shown(plug_in, 'true_mean')} from scobc",
            clearly_negative(obc, "true_mean") and clearly_positive(plug_in, "true_mean"),
        )
    )
    remark = "The points are drawn from the posterior's distributions; no rule is trained on them."
    return Exhibit("Three Gaussian classifiers", name, plot(result, "boundaries"), claims, remark)


def obc_against_histogram(bench: Bench) -> Exhibit:
    name = "obc_vs_histogram"
    result = bench.simulate(name)[["true_error", "done"]]
    summary = summarize(result, client=bench.client)
    gaps = difference(result, rule="obc", client=bench.client).squeeze("rule", drop=True)
    truth = exact(bench.spec(name, estimators=()), means_only=True).true_mean
    worst = (abs(summary.true_mean - truth) / summary.true_mean_se).max().item()
    exact_gaps = truth.sel(rule="histogram") - truth.sel(rule="obc")
    claims = [
        everywhere(
            "On average the optimal Bayesian classifier is better than the histogram rule.",
            exact_gaps > 0,
            "cells, by the exact means",
            f"the trials show it clearly in {clearly_positive(gaps, 'true_mean').sum():d}",
        ),
        everywhere(
            "Its advantage is greater with more bins.",
            gaps.true_mean.diff("bins") > 0,
            "steps",
            f"on average, {listed(gaps.true_mean.mean('n'), 2)}",
        ),
        Claim(
            "Not in the paper: the trials agree with the exact means (to 4.5 standard errors).",
            f"the greatest of {truth.size} gaps is {worst:.1f} standard errors",
            worst < 4.5,
        ),
    ]
    title = "The optimal Bayesian classifier against the histogram rule"
    return Exhibit(title, name, metric_chart(summary), claims)
