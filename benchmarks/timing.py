"""Timing a run by the wall clock."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import simlab

WORKERS = 2


def seconds_of(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def run_seconds(spec, trials=None, workers=WORKERS):
    with tempfile.TemporaryDirectory() as folder:
        return seconds_of(simlab.run, spec, Path(folder, "s"), trials=trials, workers=workers)


def simlab_rate(spec, trials, workers=WORKERS):
    """Trials a second, store included, less the time of a run of 10 trials."""
    run_seconds(spec, 10)  # compiles
    return (trials - 10) / (run_seconds(spec, trials, workers) - run_seconds(spec, 10))


def process_seconds(*arguments, **environment):
    """Of a whole Python process, started in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder, "env": os.environ | environment, "capture_output": True}
        return seconds_of(subprocess.run, [sys.executable, *arguments], check=True, **options)
