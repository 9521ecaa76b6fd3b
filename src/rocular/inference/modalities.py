"""Compare modalities: decide which readers pair up, then apply the one test."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from rocular.data.arrays import Indices
from rocular.inference.contrasts import (
    Contrast,
    difference_of_panels,
    mean_of,
    pool,
    with_error_of,
)
from rocular.inference.scores import Scores


@dataclass(frozen=True, eq=False)
class Difference:
    """One modality minus a reference, and the figures on each side."""

    modality: str
    reference: str
    plus: Indices
    minus: Indices
    paired: bool
    contrast: Contrast

    def reversed(self) -> "Difference":
        """The same comparison the other way round."""
        contrast = replace(self.contrast, value=0.0 - self.contrast.value)
        return Difference(
            self.reference, self.modality, self.minus, self.plus, self.paired, contrast
        )


@dataclass(frozen=True, eq=False)
class Comparison:
    """Each modality's mean, the differences, and the pooled term that tests them all at once.

    Attributes:
        means: Each modality's mean over the readers who take part in a difference.
        differences: Every pair with the earlier label as reference, or each against the one named.
        pooled: The error term of the overall test; None if the readers allow no such test.
        share_error: Whether every difference has that error term, and not its own.
    """

    means: dict[str, Contrast]
    differences: list[Difference]
    pooled: Contrast | None
    share_error: bool


def compare_modalities(
    scores: Scores, reference: str | None = None, *, same_cases: bool = True
) -> Comparison:
    """Compare every two modalities.

    Args:
        scores: The figures and their covariance.
        reference: The modality to subtract from each of the others.
        same_cases: Whether each reader read the same cases in all modalities. Only then do all
            differences have the same variance under the model, and so share one error term.
    """
    modalities = list(scores.panels)
    pairs = [difference(scores, later, earlier) for earlier, later in combinations(modalities, 2)]
    pooled = _pool_all(scores, pairs)
    panels = list(scores.panels.values())
    share_error = same_cases and all(panel.keys() == panels[0].keys() for panel in panels)
    if pooled and share_error:
        pairs = [replace(pair, contrast=with_error_of(pair.contrast, pooled)) for pair in pairs]
    if reference is not None:
        pairs = [pair.reversed() if pair.modality == reference else pair for pair in pairs]
        pairs = [pair for pair in pairs if pair.reference == reference]

    used: dict[str, set[int]] = {modality: set() for modality in modalities}
    for pair in pairs:
        used[pair.modality].update(pair.plus.tolist())
        used[pair.reference].update(pair.minus.tolist())
    means = {
        modality: mean_of(scores, np.array(sorted(rows)) if rows else scores.rows(modality))
        for modality, rows in used.items()
    }
    return Comparison(means, pairs, pooled, share_error)


def difference(scores: Scores, modality: str, reference: str) -> Difference:
    """Take a difference within the readers who read both modalities, or else between panels."""
    one, other = scores.panels[modality], scores.panels[reference]
    both = [reader for reader in one if reader in other]
    # One reader in common says less than two whole panels do.
    if len(both) > 1 or (both and min(len(one), len(other)) < 3):
        return _within_readers(scores, modality, reference, both)
    plus = scores.rows(modality, [reader for reader in one if reader not in both])
    minus = scores.rows(reference, [reader for reader in other if reader not in both])
    contrast = difference_of_panels(scores, plus, minus)
    return Difference(modality, reference, plus, minus, False, contrast)


def _within_readers(
    scores: Scores, modality: str, reference: str, readers: Sequence[str]
) -> Difference:
    plus, minus = scores.rows(modality, readers), scores.rows(reference, readers)
    return Difference(modality, reference, plus, minus, True, mean_of(scores, plus, minus))


def _pool_all(scores: Scores, pairs: list[Difference]) -> Contrast | None:
    """Pool over the readers who read every modality, or over panels that share no reader."""
    if len(pairs) < 2:
        return pairs[0].contrast if pairs else None
    panels = list(scores.panels.values())
    complete = [reader for reader in panels[0] if all(reader in panel for panel in panels)]
    if len(complete) > 1 or (complete and all(len(panel) == 1 for panel in panels)):
        contrasts = [
            pair.contrast
            if len(pair.plus) == len(complete)
            else _within_readers(scores, pair.modality, pair.reference, complete).contrast
            for pair in pairs
        ]
        return pool(contrasts, (len(panels) - 1) * (len(complete) - 1))
    sizes = [len(panel) for panel in panels]
    if len(set(scores.readers)) == sum(sizes) and (min(sizes) > 1 or max(sizes) == 1):
        return pool([pair.contrast for pair in pairs], sum(sizes) - len(panels))
    return None
