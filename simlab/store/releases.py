"""What is known of the stores of other releases. Whatever is left out here costs only time.

Before a run adds to such a store, it computes the stored values again and compares them.
"""

from typing import Any

from simlab.science.core.kinds import Kind
from simlab.versions import Software, software

FORMER_DEFAULTS: dict[str, dict[str, dict[str, Any]]] = {"0.1.0": {"cv": {"pool": True}}}
"""By release and kind. A store records a default as if the spec had given it."""

_ON_BINS = {
    "model": "dirichlet discrete logic zipf",
    "rule": "histogram majority max_mean_accuracy obc plug_in",
    "estimator": "bayes boot0 boot632 boot632plus cv holdout loo plug_in resub",
    "output": "true_error estimated_error optimal_error conditional_rms class_errors "
    "drawn_c drawn_n0",
}
UNCHANGED = {("0.1.0", "0.2.0"): _ON_BINS}
"""By the store's release and the running one: the kinds that both compute alike, by role.

A value that comes from these alone is compared only in the first trials of each cell.
"""


def is_unchanged(kind: Kind, since: Software) -> bool:
    now = software()
    if kind.runs_user_code:
        return False
    listed = UNCHANGED.get((since.release, now.release), {}).get(kind.role, "")
    return since.code == now.code or kind.kind in listed.split()
