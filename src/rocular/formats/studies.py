"""Open a study in whichever form it comes."""

import os
from pathlib import Path

from rocular.data.study import Study
from rocular.errors import RocularError
from rocular.formats.folder import read_folder
from rocular.formats.load import TableLike, load_table
from rocular.formats.options import ReadOptions, check_read_options
from rocular.formats.ratings import RATINGS_COLUMNS, study_from_ratings
from rocular.words import listing


def open_study(source: Study | TableLike, options: ReadOptions) -> Study:
    """Read a study from a folder, a file or a data frame. A study is returned as it is."""
    check_read_options(options)
    if isinstance(source, Study):
        if given := [name for name, value in options.items() if value]:
            raise RocularError(f"The study is already read. Give {listing(given)} when reading it.")
        return source
    if isinstance(source, str | os.PathLike) and Path(source).is_dir():
        return read_folder(Path(source), options)
    return study_from_ratings(load_table(source, RATINGS_COLUMNS, options), options)
