"""Reading the data files that the command line accepts."""

from antlearn.cli._files.formats import open_table, read_table
from antlearn.cli._files.options import ReadOptions, TableError
from antlearn.cli._files.table import FileTable

__all__ = ["FileTable", "ReadOptions", "TableError", "open_table", "read_table"]
