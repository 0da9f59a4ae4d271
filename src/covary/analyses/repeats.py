"""Rows that are taken as independent, but seem to share patients."""

import numpy as np

from covary.data import Column, Dataset, Kind
from covary.data.screening import is_id_name
from covary.numeric.rows import whole_groups


def repeated_id(dataset: Dataset) -> Column | None:
    for name in filter(is_id_name, dataset.names):
        column = dataset.inspect(name).column
        known = column.values[whole_groups(column.values, ~column.missing)]
        if column.kind is not Kind.NUMERIC and 2 < len(np.unique(known)) < len(known):
            return column
    return None
