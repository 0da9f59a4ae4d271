"""A file or an in-memory table, read into a Dataset of typed columns."""

from covary.data.column import Column, Kind
from covary.data.dataset import Dataset
from covary.data.loading import Data, load
from covary.data.options import ReadOptions
from covary.data.raw import Inspected
from covary.data.source import Source

__all__ = ["Column", "Data", "Dataset", "Inspected", "Kind", "ReadOptions", "Source", "load"]
