"""`rocular score`."""

from typing import Any

import click

import rocular
from rocular.cli.metric import classic_option, confidence_option, seed_option
from rocular.cli.options import FILE, one_of
from rocular.cli.output import delivers_result, may_overwrite
from rocular.cli.reading import table_options
from rocular.options.choices import Anchor, MaskUnit, MatchName, RuleName, Space


@click.command("score")
@click.argument("marks", type=FILE, nargs=-1, required=True)
@click.option("--lesions", type=FILE, required=True, help="A table, COCO file or folder of masks.")
@click.option("--cases", type=FILE, help="Every case: a table, or one label a line.")
@click.option("--ignore", type=FILE, help="Regions in which marks are neither true nor false.")
@click.option("--readings", type=FILE, help="Who read what: modality, reader, case.")
@click.option("--out", type=FILE, help="Write a marks folder, for analyze and fit.")
@click.option("--fates", type=FILE, help="Write what became of each mark, as .csv.")
@click.option(
    "--rule",
    type=one_of(RuleName),
    default="nearest",
    show_default=True,
    help="Which mark counts for which lesion.",
)
@click.option("--distance", type=float, help="A mark hits within this distance of a centre.")
@click.option("--match", type=one_of(MatchName), help="How a box hits a box. Default: overlap.")
@click.option(
    "--overlap", type=float, help="The least IoU. Default: 0.5 for boxes, 0.1 for maps and picai."
)
@click.option("--duplicates-are-false", is_flag=True, help="Count duplicates as false marks.")
@click.option("--anchor", type=one_of(Anchor), help="What x and y are beside width and height.")
@click.option("--category", metavar="NAME", help="The one COCO category to score.")
@click.option(
    "--match-on",
    multiple=True,
    metavar="COLUMN",
    help="A column in which mark and lesion must agree, or none. Default: a shared class or view.",
)
@click.option("--space", type=one_of(Space), help="Coordinates of marks on masks. Default: voxel.")
@click.option("--mask-scale", type=float, help="The marks' units in one voxel of a mask.")
@click.option("--mask-value", type=int, help="The one value that means a lesion in the masks.")
@click.option("--mask-unit", type=one_of(MaskUnit), help="What one lesion is in a mask.")
@click.option("--pixel-size", type=float, help="Micrometres in a marks' pixel, for camelyon16.")
@click.option("--cut", type=float, help="The lowest value of a candidate in a probability map.")
@click.option("--draws", default=1000, show_default=True, help="Bootstrap draws; 0 for none.")
@seed_option
@confidence_option
@classic_option
@click.option("--lower-is-positive", is_flag=True, help="Low ratings point to disease.")
@table_options
@delivers_result
def command(**options: Any) -> "rocular.Result":
    """Score marks against lesions: hits, false marks, CPM.

    Each of MARKS is a table of points (case, x, y, z, rating) or boxes, a COCO file of detections,
    or a folder of detection maps. One without a reader column is a system named after the file.
    """
    return rocular.score(**options, overwrite=may_overwrite())
