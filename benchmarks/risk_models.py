"""What the measures of risk models and a summary's median cost, in processor time.

python benchmarks/risk_models.py
"""

import time

import numpy as np
import xarray as xr
from costs import seconds
from threadpoolctl import threadpool_limits

import simlab

MODEL = {"kind": "logistic", "features": 10, "auc": 0.85, "prevalence": 0.2}
STUDY = {"model": MODEL, "sample": {"n": 309}, "rules": ["logistic"]}
CHANGES = {
    "the error rate alone": {},
    "mape": {"measures": ["mape"]},
    "net_benefit": {"measures": [{"kind": "net_benefit", "threshold": 0.2}]},
    "average_precision": {"measures": ["average_precision"]},
    "calibration_slope": {"measures": ["calibration_slope"]},
    "predicted_risks": {"record": ["predicted_risks"]},
    "3 binary features, mape and calibration_slope": {
        "model": MODEL | {"binary": {"features": 3}},
        "measures": ["mape", "calibration_slope"],
    },
}
TRIALS, SUMMARISED = 100, 4_000_000


def summary_seconds(quantiles: list[str]) -> float:
    values = np.random.default_rng(0).normal(0.2, 0.03, (1, SUMMARISED)).astype(np.float32)
    result, times = xr.Dataset({"true_error": (("rule", "trial"), values)}, {"rule": ["a"]}), []
    for _ in range(3):
        start = time.process_time()
        simlab.summarize(result, quantiles=quantiles)
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    with threadpool_limits(1):
        for name, change in CHANGES.items():
            print(f"{name}: {1e3 * seconds(STUDY | change, TRIALS) / TRIALS:.2f} ms a trial")
    for quantiles in ([], ["true_median"]):
        each = 1e9 * summary_seconds(quantiles) / SUMMARISED
        print(f"summary with the quantiles {quantiles}: {each:.1f} ns a trial")
