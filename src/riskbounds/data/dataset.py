"""The labelled table that every reader returns."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A table of numeric features with one label for each row.

    Attributes
    ----------
    X : pandas.DataFrame
        One row for each sample, one float column for each feature, no missing cell.
    y : pandas.Series
        The class of each row, as text.
    notes : tuple of str
        One sentence for each decision taken while reading, or the credit of a bundled set.
    """

    X: pd.DataFrame
    y: pd.Series
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        counts = self.y.value_counts().sort_index()
        classes = ", ".join(f"{name} {count}" for name, count in counts.items())
        rows, columns = self.X.shape
        return "\n".join([f"Dataset: {rows} samples × {columns} features; {classes}", *self.notes])
