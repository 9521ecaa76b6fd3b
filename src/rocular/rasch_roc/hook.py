"""The high-dose hook: far above its cut-off, an immunoassay can turn negative again."""

import numpy as np

from rocular.data.arrays import Floats
from rocular.data.panel import DevicePanel

_PLATEAU = 0.9
_SIGNIFICANCE = 0.01
# Without a rise below the plateau, a fall within this span more likely shows exchanged columns.
_SPAN_WITHOUT_RISE = 100


def hook_levels(panel: DevicePanel) -> Floats:
    """The level from which each device's hit rate has fallen again; infinite if it has not."""
    cells = zip(panel.tested, panel.positive, panel.trials, strict=True)
    return np.array([_hook(panel.levels[at], hits[at], trials[at]) for at, hits, trials in cells])


def _hook(levels: Floats, positive: Floats, trials: Floats) -> float:
    """Set the top levels that are under 90% positive against the plateau below them."""
    high = np.flatnonzero(positive >= _PLATEAU * trials)
    if not len(high) or high[-1] == len(levels) - 1 or levels[high[0]] == 0:
        return np.inf
    plateau, top = slice(high[0], high[-1] + 1), slice(high[-1] + 1, None)
    rose = positive[0] < trials[0] / 2
    if levels[top][0] < levels[plateau][0] * (2 if rose else _SPAN_WITHOUT_RISE):
        return np.inf
    if positive[plateau].sum() < _PLATEAU * trials[plateau].sum():
        return np.inf

    from scipy.stats import fisher_exact

    counts = np.array(
        [[n[part].sum() for n in (positive, trials - positive)] for part in (plateau, top)]
    )
    fell = fisher_exact(counts.astype(np.int64), alternative="greater").pvalue < _SIGNIFICANCE
    return float(levels[top][0]) if fell else np.inf
