"""How to read an input that does not explain itself."""

from collections.abc import Mapping, Sequence

from rocular.options.spec import Spec, option
from rocular.words import plain_name

WIDE_OPTIONS = ("reader_columns", "modality_columns")


class TableOptions(Spec):
    """The options that suit any table."""

    columns: Mapping[str, str] | None = option(
        None,
        "Our name for a column, with yours, such as rating and BIRADS. An empty name says that "
        "there is no such column.",
        flag="column",
        metavar="OURS=YOURS",
    )
    sheet: str | None = option(None, "The sheet of a workbook, if several would do.")
    encoding: str | None = option(None, "The encoding of text files, if the guess is wrong.")
    exact_labels: bool = option(False, "Tell labels apart by case, spacing and leading zeros.")

    @property
    def renamed(self) -> Mapping[str, str]:
        """The user's own name for each of our columns that has one."""
        return self.columns or {}

    def settles(self, column: str) -> bool:
        """Whether the user has named this column, or said that there is none."""
        return column in map(plain_name, self.renamed)


class RatingOptions(TableOptions):
    """The options that suit a table with ratings."""

    lower_is_positive: bool = option(False, "Low ratings point to disease.")


class ReadOptions(RatingOptions):
    """The options that suit a reader study."""

    positive: str | None = option(None, "The truth label that means diseased.", metavar="LABEL")
    reader_columns: Sequence[str] = option(
        (), "A wide table's columns, one for each reader.", commas=True
    )
    modality_columns: Sequence[str] = option(
        (), "A wide table's columns, one for each modality or model.", commas=True
    )
