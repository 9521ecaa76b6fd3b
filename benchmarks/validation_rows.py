"""The simulations of the validation page, as options of `rocular.monte_carlo`."""

MODELS = {"auc": {"model": "roe-metz"}, "wafroc": {"model": "search"}}
READERS = (2, 3, 4, 5, 7, 10)
DESIGNS = {
    "crossed": {},
    "missing": {"missing": 0.2},
    "split plot": {"design": "split-plot"},
    "clustered": {"cluster_size": 4},
    "standalone": {"design": "standalone", "effect": 0},
}
AUC, WAFROC = MODELS.values()


def _roe_metz(case, reader_variance, auc):
    """A structure in Roe and Metz's terms. A reader's μ has twice the variance of each class."""
    sd = round((2 * reader_variance) ** 0.5, 3)
    shares = {"case_share": case, "modality_case_share": case, "reader_case_share": 0.2}
    return AUC | shares | {"reader_sd": sd, "reader_modality_sd": sd, "auc": auc, "cases": 100}


# Null studies of 5 readers, away from the defaults.
HARDER = {
    "Five rating categories": AUC | {"cutoffs": (-0.5, 0.3, 1.1, 1.9)},
    "Five rating categories, marks": WAFROC | {"cutoffs": (-0.5, 0.3, 1.1, 1.9, 2.7)},
    "Each reader has their own cases": AUC | {"design": "cases-in-readers", "cases": 400},
    "Each modality has its own cases": AUC | {"design": "cases-in-modalities"},
    "Each modality has its own readers": AUC | {"design": "readers-in-modalities"},
    "Correlated ratings, like readers": _roe_metz(0.3, 0.0055, 0.85),
    "Correlated ratings, unlike readers": _roe_metz(0.3, 0.03, 0.85),
    "Noisy ratings, like readers": _roe_metz(0.1, 0.0055, 0.85),
    "Noisy ratings, unlike readers": _roe_metz(0.1, 0.03, 0.85),
    "No modality × case effect": AUC | {"modality_case_share": 0},
    "ROC area 0.96, 50 cases": AUC | {"auc": 0.96, "cases": 50},
}

# Null studies of four alike modalities and one unlike them: readers, and the test's options.
UNLIKE = {
    "One reader": (1, {}),
    "3 readers": (3, {}),
    "5 readers": (5, {}),
    "5 readers, fixed": (5, {"fixed": "readers"}),
    "10 readers": (10, {}),
}

# Studies whose power `rocular.power` is to predict.
PLANS = {
    "Crossed, 3 readers": AUC | {"readers": 3, "cases": 200, "effect": 0.08},
    "Crossed, 5 readers": AUC | {"readers": 5, "cases": 200, "effect": 0.06},
    "Crossed, 10 readers": AUC | {"readers": 10, "cases": 100, "effect": 0.04},
    "A fifth diseased": AUC | {"readers": 6, "cases": 300, "effect": 0.05, "prevalence": 0.2},
    "Clustered": AUC | {"readers": 7, "cases": 240, "effect": 0.05, "cluster_size": 4},
    "Standalone": AUC | {"readers": 7, "cases": 200, "effect": 0.07, "design": "standalone"},
    "Non-inferior by 0.05": AUC | {"readers": 7, "cases": 200, "effect": 0, "margin": 0.05},
    "Fixed readers": AUC
    | {"readers": 5, "cases": 200, "effect": 0.04, "fixed": "readers", "reader_modality_sd": 0},
    "Crossed, 5 readers, marks": WAFROC | {"readers": 5, "cases": 200, "effect": 0.04},
    "Crossed, 10 readers, marks": WAFROC | {"readers": 10, "cases": 150, "effect": 0.05},
    "Split plot, 2 blocks": WAFROC | {"readers": 8, "cases": 300, "effect": 0.04, "blocks": 2},
    "Standalone, 3 blocks": WAFROC
    | {"readers": 9, "cases": 300, "effect": 0.06, "design": "standalone", "blocks": 3},
}

# Pilots of a usual size for some of those plans.
SMALL_PILOTS = {
    "Crossed, 5 readers": {"readers": 4, "cases": 80},
    "Standalone": {"readers": 5, "cases": 100},
    "Crossed, 10 readers, marks": {"readers": 5, "cases": 100},
}

# Ways in which the second modality is better, each tested by three metrics on the same marks.
GAINS = {
    "Lesions look clearer: μ from 1.5 to 2": {"mu": (1.5, 2.0)},
    "More lesions are found: ν from 0.8 to 0.88": {"nu": (0.8, 0.88)},
    "Fewer noise sites: λ from 1 to 0.6": {"lam": (1.0, 0.6)},
    "ν from 0.8 to 0.88, one lesion a case": {"nu": (0.8, 0.88), "lesions": (1,)},
}
GAIN_METRICS = ("afroc", "wafroc", "auc")
