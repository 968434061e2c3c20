"""The finished classifier, judged on a table that it has not seen."""

from typing import Any

import numpy as np

from simlab.errors import InputError
from simlab.science.core.responses import Responses
from simlab.science.intervals.independent import auc_ends, share_ends
from simlab.science.measures.base import ERROR_RATE, Share
from simlab.tables import Table, read_alike
from simlab.workflows.assessment.performance import BALANCED_ERROR, Performance
from simlab.workflows.assessment.problem import Problem

_READ_ALIKE = "label labels missing genes_in_rows no_header sheet groups count_column exclude"


def read_second(problem: Problem, source: Any, labels: Any) -> Table:
    alike = {key: value for key, value in problem.source.items() if key in _READ_ALIKE.split()}
    alike |= {} if labels is None else {"labels": labels}
    try:
        table = read_alike(problem.table.coding, source, **alike)
        problem.procedure.refuse_gaps(table.values, table.features)
    except InputError as error:
        raise InputError(str(error), ("test",)) from None
    return table


def judge(performance: Performance, table: Table, level: float) -> dict[str, Any]:
    """The report's measures, less those that need a class which the table lacks."""
    problem = performance.problem
    sample = problem.procedure.sample(table)
    labels, sizes = sample.labels.view(np.uint8)[..., None], sample.class_sizes[:, 0]
    said = {
        need: problem.classifiers.respond(need, sample.features)
        for need in problem.responses - {"probabilities"}
    }
    values, intervals = {}, {}
    for measure in performance.measures:
        tests = Responses(said[measure.needs], labels, np.ones(labels.shape), sample.classes)
        shares = performance.judged_shares[:, None] if measure is BALANCED_ERROR else problem.shares
        tests = tests.weighted(shares if sizes.all() else None)
        if np.isnan(value := measure.of(tests))[0]:
            continue
        share = ERROR_RATE if measure is BALANCED_ERROR else measure
        if isinstance(share, Share):
            low, high = share_ends(share, tests, sample, level)
        else:
            low, high = auc_ends(value, tests, sample, level)
        values[measure.label], intervals[measure.label] = value.item(), (low.item(), high.item())
    each = np.eye(sample.classes, dtype=int)
    return {
        "n": sample.n,
        "classes": dict(zip(table.classes, sizes.tolist(), strict=True)),
        "subjects": sample.subject_count if table.groups else None,
        "measures": values,
        "intervals": intervals,
        "confusion": (each[labels.ravel()].T @ each[said["labels"].ravel().astype(int)]).tolist(),
    }
