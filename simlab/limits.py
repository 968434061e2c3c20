"""The largest input that simlab accepts. Each is far above real use, and stated in docs/spec.md."""

SPEC_BYTES = 1_000_000
SPEC_VALUES = 500_000
SPEC_DEPTH = 32
AXES = 16
CELLS = 100_000
TRIALS = 10**12
BINS = 2**20
FEATURES = 100_000
SAMPLE_SIZE = 1_000_000
RESAMPLES = 1_000_000
CANDIDATES = 10_000
CLASSES = 100
