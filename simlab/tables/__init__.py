"""The one reader of users' tables: a file, a DataFrame or a data set that scikit-learn ships."""

from simlab.tables.reading import read_table
from simlab.tables.table import Table

__all__ = ["Table", "read_table"]
