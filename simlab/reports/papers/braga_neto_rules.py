"""Braga-Neto (2009), Classification and error estimation for discrete data: the rules."""

import numpy as np
import xarray as xr

from simlab import hughes
from simlab.reports.curves import draw_curves, stacked
from simlab.reports.papers.exhibit import Bench, Claim, Exhibit, everywhere, listed
from simlab.reports.style import COLOURS, CURVE, GUIDE, line_style, panels
from simlab.science.exact import bounds
from simlab.workflows.exact import exact


def expected_error(bench: Bench) -> Exhibit:
    name = "zipf_expected_error"
    summary = exact(bench.spec(name)).squeeze("rule", drop=True)
    mean, variance, approximate = (
        summary[f"true_{each}"] for each in ("mean", "variance", "variance_approx")
    )
    with panels(2, share_y=False) as (chart, (left, right)):
        draw_curves(left, mean, "bins", "n")
        draw_curves(right, variance, "bins", "n")
        for colour, values in zip(COLOURS, approximate.values, strict=False):
            right.plot(summary.bins, values, "+", color=colour, markersize=7)
        right.plot([], [], "+", color="black", markersize=7, label="approximation")
        left.set_ylabel("expected error")
        right.set_ylabel("variance of the error")
    misfits = abs(approximate / variance - 1)
    misfit, at_20 = misfits.max("bins"), mean.sel(n=20)
    beyond_2 = variance.sel(bins=slice(4, None))
    ratio = beyond_2.max("bins") / beyond_2.min("bins")
    claims = [
        everywhere("The expected error falls as n grows.", mean.diff("n") < 0, "steps"),
        Claim(
            "At n = 20 it falls up to 16 bins, then rises.",
            listed(at_20),
            (np.sign(at_20.diff("bins")) == [-1, -1, -1, 1]).all(),
        ),
        everywhere("The variance falls as n grows.", variance.diff("n") < 0, "steps"),
        Claim(
            "Past 2 bins the variance is insensitive to them (within a factor of 2).",
            f"greatest over least is {listed(ratio, 3)}",
            (ratio < 2).all(),
        ),
        Claim(
            "The approximate variance is quite accurate (within 20%), most so for large n.",
            f"the worst relative error is {listed(misfit, 2)}; {listed(misfits.max('n'), 2)}",
            (misfit < 0.2).all() and misfit.idxmin() == misfit.n.max(),
        ),
    ]
    return Exhibit("Expected error, and exact and approximate variance", name, chart, claims)


def peaking(bench: Bench) -> Exhibit:
    name = "hughes_peaking"
    summary = exact(bench.spec(name), means_only=True).squeeze("rule", drop=True)
    accuracy, best = 1 - summary.true_mean, 1 - summary.optimal_error_mean.isel(n=0)
    with panels(1) as (chart, (panel,)):
        draw_curves(panel, accuracy, "bins", "n")
        panel.plot(summary.bins, best, color="black", label="Bayes")
        panel.set_ylabel("mean accuracy")
    far = bench.spec(name, sweep={"n": summary.n.values, "bins": [2**20]})
    peak, last = accuracy.idxmax("bins"), 1 - exact(far, means_only=True).true_mean.squeeze()
    least = next(
        n for n in range(2, 1000, 2) if hughes.mean_accuracy(n, 8) > hughes.mean_accuracy(n, 4)
    )
    claims = [
        Claim(
            "The accuracy peaks, at more bins as n grows.",
            f"the best bins are {listed(peak)}",
            (peak.diff("n") >= 0).all() and 1 < peak[0] < peak[-1] < summary.bins[-1],
        ),
        Claim(
            "It then tends to ½, whatever n is (within 0.001 at 2²⁰ bins).",
            listed(last, 6),
            (abs(last - 0.5) < 0.001).all(),
        ),
        Claim(
            "Eight bins need n = 60 (the least n drawn at which they are the best).",
            f"of all even n, 8 bins first beat 4 at {least}",
            (peak >= 8).idxmax() == 60,
        ),
        Claim(
            "The mean Bayes accuracy tends to 0.75.",
            f"{best[-1]:.5f} at 4,096 bins",
            abs(best[-1] - 0.75) < 1e-3,
        ),
    ]
    return Exhibit("Hughes' peaking phenomenon", name, chart, claims)


def jackknife(bench: Bench) -> Exhibit:
    name = "jackknife_deficit"
    spec = bench.spec(name)
    sizes, bins, c = (
        exact(spec, means_only=True).n.values.tolist(),
        spec.model["bins"],
        spec.model["c"],
    )
    found, doubled = (
        np.array([hughes.jackknife_deficit(n, each, c) for n in sizes]).T
        for each in (bins, 2 * bins)
    )
    average, gain, deficit = (xr.DataArray(each, {"n": sizes}) for each in found)
    with panels(1) as (chart, (panel,)):
        curves = {"worst deficit": deficit, "average": average, "best gain": -gain}
        draw_curves(panel, stacked(curves), "n", CURVE)
        panel.set_ylabel("expected error, less the histogram rule's")
    change = abs(doubled[1:] / found[1:] - 1).max()
    claims = [
        everywhere("The best gain is smaller than the worst deficit.", gain < deficit, "sizes"),
        everywhere("On average there is a deficit.", average > 0, "sizes"),
        everywhere(
            "The differences vanish as n grows (each is less at n + 2).",
            found[:, 2:] < found[:, :-2],
            "steps",
        ),
        Claim(
            "The best gain and the worst deficit do not depend on the bins.",
            f"from {bins} bins to {2 * bins}, they change by a share of {change:.0e} at most",
            change < 1e-4,
        ),
    ]
    return Exhibit("The jackknife vote", name, chart, claims)


def bagging(bench: Bench) -> Exhibit:
    name = "bagging_spect"
    errors = exact(bench.spec(name), means_only=True).true_mean
    bagged, base = (errors.sel(rule=rule, drop=True) for rule in ("bagging", "histogram"))
    with panels(1) as (chart, (panel,)):
        draw_curves(panel, bagged, "members", "n")
        panel.plot(base.members, base.T, color=GUIDE, lw=0.8, ls="--", label="histogram")
        panel.set_ylabel("expected error of bagging")
    gap = bagged - base
    left = gap.isel(members=-1) / gap.isel(members=0)
    claims = [
        everywhere("Bagging is always worse than the histogram rule.", gap > 0),
        Claim(
            "The difference soon converges to 0 (to under 2% of itself by 201 members).",
            f"the share left is {listed(left, 2)}",
            (abs(left) < 0.02).all(),
        ),
    ]
    remark = "The paper simulates these curves; here they are exact."
    return Exhibit("Bagging", name, chart, claims, remark)


def convergence(bench: Bench) -> Exhibit:
    name = "histogram_convergence"
    spec = bench.spec(name)
    summary, (p, q) = exact(spec), (spec.model[key] for key in "pq")
    n, bins = summary.n.values, len(p)
    fixed, tossed = (summary.sel(rule=rule) for rule in ("histogram", "random_ties"))
    resub, loo = (fixed.sel(estimator=each) for each in ("resub", "loo"))
    cases = {
        "excess error, random ties (Glick)": (
            tossed.true_mean - summary.optimal_error_mean,
            bounds.glick_excess_error(n, p, q),
        ),
        "excess error (distribution-free)": (
            fixed.true_mean - summary.optimal_error_mean,
            bounds.excess_error(n, bins),
        ),
        "shortfall of resub (Glick)": (
            summary.optimal_error_mean - resub.estimate_mean,
            bounds.glick_resub_shortfall(n, p, q),
        ),
        "variance of resub": (resub.estimate_variance, bounds.resub_variance(n)),
        "RMS of resub": (resub.rms, bounds.resub_rms(n, bins)),
        "RMS of loo": (loo.rms, bounds.loo_rms(n)),
    }
    claims = []
    with panels(len(cases), share_y=False) as (chart, axes):
        for panel, (title, (values, bound)) in zip(axes, cases.items(), strict=True):
            draw_curves(panel, stacked({"exact": values}), "n", CURVE)
            panel.plot(n, bound, label="bound", **line_style(1, markers=False))
            panel.set(title=title, yscale="log")
            closest = f"it reaches {(values / bound).max():.0%} of the bound"
            claims.append(
                everywhere(f"The bound holds on the {title}.", values <= bound, "sizes", closest)
            )
    remark = "The text has lost these formulas, so they are reconstructed; see simlab.bounds."
    return Exhibit("Convergence against the large-sample bounds", name, chart, claims, remark)
