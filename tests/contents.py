"""A study as plain Python, so that two can be compared whatever the order of their rows."""

import rocular


def contents(study):
    truth = study.truth
    case = truth.cases["case"].to_list()
    lesion = [
        (case[c], name) for c, name in zip(truth.lesion_case, truth.lesions["lesion"], strict=True)
    ]
    weighted = truth.lesions.with_columns(weight=truth.lesion_weight.round(12))
    return {
        "paradigm": study.paradigm,
        "reversed": study.reversed_scale,
        "cases": dict(zip(case, truth.cases.to_dicts(), strict=True)),
        "lesions": dict(zip(lesion, weighted.to_dicts(), strict=True)),
        "readings": {(r.modality, r.reader): _reading(r, case, lesion) for r in study.readings},
    }


def _reading(reading, case, lesion):
    read = [case[c] for c in reading.cases]
    decisions = [None] * len(read) if reading.decisions is None else reading.decisions
    hits = zip(reading.lesions[reading.hit], reading.lesion_rating[reading.hit], strict=True)
    false_marks = zip(reading.false_case, reading.false_rating, strict=True)
    return {
        "read": dict(zip(read, decisions, strict=True)),
        "hits": {lesion[at]: rating for at, rating in hits},
        "false marks": sorted((read[at], rating) for at, rating in false_marks),
    }


def figures(study, **options):
    scores = rocular.analyze(study, **options).scores
    return {(row["modality"], row["reader"]): row["value"] for row in scores.to_dicts()}
