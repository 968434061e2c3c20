"""An assessment in words: the parts of its report, and a methods paragraph."""

from collections.abc import Iterator
from textwrap import fill
from typing import Any

from simlab import __version__
from simlab.errors import listed
from simlab.science.core.docstrings import prose
from simlab.science.core.kinds import Kind
from simlab.science.intervals.recommended import partitions
from simlab.science.steps.base import Step
from simlab.science.steps.features import Impute
from simlab.science.steps.pipeline import Pipeline
from simlab.science.steps.selection import Selector
from simlab.workflows.assessment.performance import Assessed
from simlab.workflows.assessment.problem import Problem

Rows = list[dict[str, str]]

# Always guessing an error of ½ has at most this RMS, so no greater bound says anything.
_TRIVIAL_RMS = 0.5
_MOST_FEATURES = 20
_WIDTH = 100
_TRANSFORMS = {
    "log2": "Values were transformed to log2(x + 1).",
    "log_cpm": "Counts were transformed to log2(counts per million + 1).",
}


def report(found: Assessed) -> str:
    facts = [
        fill(value, _WIDTH, initial_indent=f"{key:10}", subsequent_indent=" " * 10)
        for key, value in setting(found).items()
    ]
    parts = [
        [fill(sentence, _WIDTH) for sentence in verdict(found)],
        _aligned(measures(found)),
        _aligned(confusion(found)) if len(found.classes) > 2 else [],
        [*_aligned(estimators(found)), "", fill(basis(found), _WIDTH)],
        facts,
        _aligned(selection(found)[: 2 * _MOST_FEATURES]),
    ]
    lines = "\n\n".join("\n".join(part) for part in parts if part)
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in lines)


def verdict(found: Assessed) -> list[str]:
    """The estimate to quote, and how it stands to the baseline."""
    quoted, tested = found.recommended, found.intervals["error"]
    by_cv = f"{found.estimates['cv']:.3f} ({_level(found)} interval {_span(tested)})"
    if quoted["estimator"] == "bayes":
        sentences = [
            f"Under your prior, the classifier's error on new samples is {quoted['estimate']:.3f} "
            f"({_level(found)} credible interval {_span(quoted['interval'])}).",
            f"Without the prior, by cross-validation, it is {by_cv}.",
        ]
    else:
        sentences = [f"By cross-validation, the error on new samples is {by_cv}."]
    commonest = found._performance.commonest_class
    sentences.append(
        f"The baseline, always answering {commonest!r}, has an error of {found.baseline:.3f}."
    )
    if found.beats_baseline:
        sentences.append("The classifier beats the baseline: its whole interval is lower.")
    elif tested[0] > found.baseline:
        sentences.append("The classifier is worse than the baseline: its whole interval is higher.")
    else:
        sentences.append("The classifier is not shown to beat the baseline.")
    if repeated := found._performance.problem.table.repeated:
        sentences.append(f"But if {repeated[0]!r} names subjects, these figures are too good.")
    return sentences


def measure_names(found: Assessed) -> dict[str, str]:
    """In words, of those that have an interval."""
    names = {f"class{y}_error": f"error in {name}" for y, name in enumerate(found.classes)}
    return {key: "AUC" if key == "auc" else names.get(key, key) for key in found.intervals}


def measures(found: Assessed) -> Rows:
    classes = {"sensitivity": found.class1, "specificity": found.class0}
    meanings = {
        key: f"in {name!r}, whose error is {1 - round(found.measures[key], 3):.3f}"
        for key, name in classes.items()
        if key in found.measures
    }
    return [
        {
            "measure": name,
            "estimate": f"{found.measures[key]:.3f}",
            f"{_level(found)} interval": _span(found.intervals[key]),
            "": meanings.get(key, ""),
        }
        for key, name in measure_names(found).items()
        if key != "error"
    ]


def confusion(found: Assessed) -> Rows:
    called = [f"called {name}" for name in found.classes]
    return [
        {
            "confusion matrix": f"truly {name}",
            **{key: f"{n:.1f}" for key, n in zip(called, row, strict=True)},
        }
        for name, row in zip(found.classes, found.confusion, strict=True)
    ]


def estimators(found: Assessed) -> Rows:
    """The one to quote comes first, and `bayes` otherwise follows those that hold samples out."""
    names = [name for name in found.estimates if name != "bayes"]
    leads = found.recommended["estimator"] == "bayes"
    names.insert(0 if leads else names.index("plug_in"), "bayes")
    rows = [
        {
            "estimator": name,
            "estimate": f"{found.estimates[name]:.3f}",
            "RMS": f"{found.rms[name]:.3f}",
        }
        for name in names
    ]
    if bounds := {name: f"{rms:.3f}" for name, rms in found.bounds.items() if rms < _TRIVIAL_RMS}:
        key = "distribution-free bound on the RMS"
        if "holdout" in bounds:
            bounds["holdout"] += ", for the classifier that it tests"
        return [row | {key: bounds.get(row["estimator"], "")} for row in rows]
    return rows


def basis(found: Assessed) -> str:
    if found.basis == "cross-validation":
        return "The RMS of each estimate is worked out from cross-validation."
    if found._posterior_is_doubted:
        return "`bayes` and the RMS rest on a model that these data may not suit; see the warnings."
    return "`bayes` and the RMS are right only if the prior and its model are."


def setting(found: Assessed) -> dict[str, str]:
    features = listed(
        found.features, _MOST_FEATURES if len(found.features) <= _MOST_FEATURES else 5
    )
    if len(found.features) < found.candidates:
        features = f"{len(found.features):,}, selected from {found.candidates:,}"
    space = "continuous" if found.bins is None else f"discrete, {found.bins:,} bins"
    prior = _inline(found.prior)
    if found.calibration:
        prior += f", which finds {_inline(found.calibration)}"
    elif not found._performance.problem.final.setting.prior:
        prior += ", non-informative"
    classes = {
        f"class {label}": f"{name} ({size:,} samples)"
        for label, (name, size) in enumerate(found.classes.items())
    }
    classes["class 1"] += ", the positive class" * (len(classes) == 2)
    return {
        "samples": f"{found.n:,}"
        + (f", from {found.subjects:,} subjects" if found.subjects else ""),
        **classes,
        "features": f"{features} ({space})",
        "rule": _inline(found.rule),
        "prior": prior,
    }


def selection(found: Assessed) -> Rows:
    """The features in use, and any other that half of the refits or more selected."""
    return [
        {
            "selected feature": name,
            "share of refits": f"{share:.0%}",
            "": "" if name in found.features else "not in the final classifier",
        }
        for name, share in found.selection.items()
        if name in found.features or share >= 0.5
    ]


def methods(found: Assessed) -> str:
    return " ".join([*_on_the_data(found), *_on_the_estimates(found)])


def _on_the_data(found: Assessed) -> Iterator[str]:
    problem = found._performance.problem
    subjects = f" from {found.subjects:,} subjects" if found.subjects else ""
    sizes = ", ".join(f"{size:,} {name}" for name, size in found.classes.items())
    yield f"We classified {found.n:,} samples ({sizes}){subjects} by {found.candidates:,} features."
    if found._missing == "drop":
        yield "Rows with missing values were left out."
    if transform := problem.table.recipe.transform:
        yield _TRANSFORMS[transform]
    if problem.table.recipe.cuts:
        yield "Each feature was divided into levels, without regard to the classes."
    if problem.table.has_gaps:
        averages = " or ".join(dict.fromkeys(step.by for step in problem.parts(Impute)))
        where = (
            "whole table" if any(step.once for step in problem.parts(Impute)) else "training set"
        )
        yield f"Missing values were replaced by the feature's {averages} in the {where}."
    rule = problem.rule
    chains = [part for part in rule.with_parts() if isinstance(part, Pipeline) and part.steps]
    # Beside other steps, a selector need not choose among the table's own features.
    selector = getattr(rule, "select", None) if chains else next(problem.parts(Selector), None)
    if selector:
        yield f"We chose {len(found.features):,} of them by a method that {_described(selector)}."
    options = {key: value for key, value in found.rule.items() if key != "select"}
    yield f"The classification rule was simlab's {_inline(options)} ({_described(rule)})."
    yield from dict.fromkeys(map(_on_the_steps, chains))


def _on_the_steps(chain: Pipeline) -> str:
    steps = "; ".join(f"{step.kind} ({_described(step)})" for step in chain.steps)
    return f"The steps before {chain.base.label} were, in turn: {steps}."


def _on_refitting(problem: Problem) -> str:
    once = [step for step in problem.parts(Step) if step.once and step.learns]
    if not once:
        return (
            "The rule, with any scaling, selection and tuning, was refitted in each training set."
        )
    if all(isinstance(step, Selector) for step in once):
        return "The features were selected once, on all the samples, which flatters the estimates."
    names = ", ".join(dict.fromkeys(step.kind for step in once))
    return (
        f"Some steps were done once, on all the samples, which may flatter the estimates: {names}."
    )


def _described(kind: Kind) -> str:
    """The first sentence of its documentation."""
    sentence = (prose(type(kind)) or "the authors' own").split("\n")[0].split(". ")[0].rstrip(".")
    return sentence[:1].lower() + sentence[1:]


def _on_the_estimates(found: Assessed) -> Iterator[str]:
    problem = found._performance.problem
    splits = partitions(problem.trained.sample)
    together = ", with each subject's samples kept in one fold" if found.subjects else ""
    scheme = f"{splits.folds}-fold cross-validation, repeated {splits.repeats} times"
    if splits.folds == problem.trained.sample.subject_count:
        scheme = "leave-one-out cross-validation"
    yield f"Performance was estimated by {scheme}{together}."
    if "auc" in found.measures:
        yield "The AUC was computed within each of the folds, which were stratified, and averaged."
    yield _on_refitting(problem)
    if problem.c is not None:
        shares = zip(found.classes, found._performance.class_shares, strict=True)
        yield f"The classes were weighted: {', '.join(f'{name} {c:g}' for name, c in shares)}."
    values = {"error": found.estimates["cv"], **found.measures}
    results = [
        f"the {name} was {values[key]:.3f} ({_span(found.intervals[key])})"
        for key, name in measure_names(found).items()
    ]
    opening = f"With {found.class1} as the positive class" if len(found.classes) == 2 else "Overall"
    yield (
        f"{opening}, {', '.join(results[:-1])} and {results[-1]}. "
        f"The ranges are {_level(found)} Wilson intervals, widened where the fits are unstable. "
        f"Always predicting the commonest class has an error of {found.baseline:.3f}."
    )
    if found.recommended["estimator"] == "bayes":
        yield (
            f"Under the prior {_inline(found.prior)}, the Bayesian estimate of the error was "
            f"{found.estimates['bayes']:.3f} "
            f"({_level(found)} credible interval {_span(found.interval)})."
        )
    yield f"The analysis used simlab {__version__}, with the seed {problem.cell.seed}."


def _level(found: Assessed) -> str:
    return f"{100 * found.level:g}%"


def _span(interval: tuple[float, float]) -> str:
    return "{:.3f} to {:.3f}".format(*interval)


def _aligned(rows: Rows) -> list[str]:
    lines = [list(rows[0]), *(list(row.values()) for row in rows)] if rows else []
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]


def _inline(value: Any) -> str:
    """As a spec would have it, with long lists of numbers cut short."""
    if isinstance(value, dict):
        if list(value) == ["kind"]:
            return str(value["kind"])
        return "{" + ", ".join(f"{key}: {_inline(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        items = [_inline(each) for each in value]
        has_blocks = any(isinstance(each, dict) for each in value)
        return f"[{', '.join(items) if has_blocks else listed(items, most=8)}]"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.4g}" if isinstance(value, float) else str(value)
