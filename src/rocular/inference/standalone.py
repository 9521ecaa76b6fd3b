"""One fixed system against a random panel of readers."""

import numpy as np

from rocular.inference.contrasts import mean_of
from rocular.inference.modalities import Difference
from rocular.inference.scores import Scores


def standalone_difference(scores: Scores, system: str, modality: str) -> Difference:
    """The mean over a modality's readers of the system's figure minus theirs.

    The system has one figure, in any modality. Its own error over cases is common to all the
    differences, so it enters the variance through their covariance.
    """
    readers = scores.rows(modality, [each for each in scores.panels[modality] if each != system])
    own = np.full(len(readers), scores.readers.index(system))
    return Difference(system, modality, own, readers, True, mean_of(scores, own, readers))
