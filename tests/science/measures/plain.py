"""What the tests of measures share."""

import numpy as np

COSTS = np.array([[0, 1], [5, 0.5]])
EVERY_MEASURE = [
    *("sensitivity", "specificity", "ppv", "npv", "balanced_error", "auc", "brier", "log_loss"),
    *("calibration_slope", "calibration_intercept", {"kind": "cost", "matrix": COSTS.tolist()}),
    *("f1", "mcc", "average_precision", {"kind": "net_benefit", "threshold": 0.3}),
]
