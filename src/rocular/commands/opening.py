"""Open the part of a study that a command was asked about."""

from dataclasses import replace

from rocular.data.provenance import Provenance
from rocular.data.study import Needs, Study
from rocular.data.subsets import select_readings
from rocular.data.thresholds import usable_at
from rocular.errors import RocularError
from rocular.io.containers.opening import TableLike
from rocular.io.plausibility.readers import refuse_false_readers, refuse_threshold_off_scale
from rocular.io.registry import open_study_or_counts
from rocular.io.schemas.values import with_numbers
from rocular.mrmc.metrics import choose_metric
from rocular.mrmc.model import MrmcModel
from rocular.options.reading import ReadOptions
from rocular.options.shared import MrmcOptions, Selection
from rocular.options.spec import Spec


def open_for_curves(
    source: Study | TableLike, spec: Spec, needs: Needs = "ratings", *, intervals: bool
) -> Study:
    """Read a study or a counts table, and keep some of its readings."""
    data, chosen = open_study_or_counts(source, spec.part(ReadOptions), needs), spec.part(Selection)
    if not isinstance(data, Study):
        chosen.refuse(["shared_cases"], "a counts table has no cases")
    study = select_readings(data if isinstance(data, Study) else data.to_study(), chosen)
    refuse_false_readers(study.readings, chosen.readers)
    if intervals and not isinstance(data, Study) and len(study.readings) > len(study.modalities):
        raise RocularError(
            "A counts table does not say how the readers rated the same case, so their average "
            "has no interval. Choose one with `readers=`, or give one row for each case."
        )
    return pooling_findings(study)


def pooling_findings(study: Study) -> Study:
    """Take all findings as one, for a command that has no macro average, and say so."""
    if study.findings is None:
        return study
    warning = (
        f"Every {study.findings} is pooled here, whereas analyze averages them. To see one, give "
        "`where=` and not `findings=`."
    )
    return replace(
        study, findings=None, provenance=study.provenance + Provenance(warnings=(warning,))
    )


def model_of(
    study: Study, options: MrmcOptions, chosen: Selection, *, can_choose: bool = True
) -> MrmcModel:
    """Keep the chosen readings, look up the metric, and refuse what would mislead."""
    study = usable_at(study, options.threshold)
    study = select_readings(study, chosen, options.reference, options.standalone)
    metric = choose_metric(study, options)
    if options.of is not None:
        study = with_numbers(study, options.of, positive=metric.metric.logarithmic)
    refuse_false_readers(
        study.readings, [*chosen.readers, options.standalone], can_choose=can_choose
    )
    refuse_threshold_off_scale(study, options.threshold)
    return MrmcModel(study, metric, options)
