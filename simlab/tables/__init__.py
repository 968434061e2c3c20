"""The one reader of users' tables: a file, a DataFrame or a data set that scikit-learn ships."""

from simlab.tables.coding import Coding
from simlab.tables.reading import read_alike, read_table
from simlab.tables.table import Table

__all__ = ["Coding", "Table", "read_alike", "read_table"]
