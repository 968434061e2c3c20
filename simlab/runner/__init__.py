"""From a study to a full store: the plan, its dask tasks and where they run."""
