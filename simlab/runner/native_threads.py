"""One thread a task in BLAS and OpenMP.

Tasks fill the cores already, and BLAS rounds differently with each thread count.
"""

import sys
from functools import lru_cache

from threadpoolctl import ThreadpoolController, threadpool_limits

WORKER_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "LOKY_MAX_CPU_COUNT": "1"}
"""For libraries that a task imports late, and those that ask joblib how many cores there are."""


def single_threaded_blas() -> threadpool_limits:
    """Limit BLAS in the whole process. As a context manager, this restores the old limits."""
    import scipy.linalg  # noqa: F401  (its own BLAS can be limited only once it is loaded)

    return threadpool_limits(1)


def limit_this_thread() -> None:
    """OpenMP keeps a limit for each thread, so every task sets its own."""
    _libraries(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """The search takes milliseconds, so it is repeated only after an import."""
    return ThreadpoolController()
