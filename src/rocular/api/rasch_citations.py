"""The works that the Rasch methods cite."""

PENDRILL_2023 = (
    "Pendrill LR, Melin J, Stavelin A, Nordin G. Modernising receiver operating characteristic "
    "(ROC) curves. Algorithms 2023;16(5):253."
)
WARM_1989 = (
    "Warm TA. Weighted likelihood estimation of ability in item response theory. Psychometrika "
    "1989;54:427–450."
)
