"""Is this reader, detector or device better than that one, and how sure are we?

Names are imported on first use, so that `import rocular` and `rocular --help` stay instant.
"""

import importlib
from typing import TYPE_CHECKING

from rocular.errors import RocularError as RocularError
from rocular.errors import RocularWarning as RocularWarning

__version__ = "0.1.0"

_EXPORTS = {
    "api.analysis": ["Analysis"],
    "api.analyze": ["analyze"],
    "api.arrays": ["Auc", "AucDifference", "auc", "compare"],
    "api.curve": ["Curves", "curve"],
    "api.demo": ["demo", "demo_path"],
    "api.output": ["plot", "write_plot", "write_report"],
    "api.read": ["from_marks", "from_ratings", "read"],
    "api.result": ["Result"],
    "data.study": ["Reading", "Study"],
    "api.convert": ["Conversion", "convert", "write"],
    "api.devices": ["Devices", "devices"],
    "api.fit": ["Fits", "fit"],
    "api.power": ["Power", "power"],
    "api.rasch": ["Rasch", "rasch"],
    "api.score": ["Scoring", "score"],
    "api.simulate": ["Simulation", "simulate"],
    "api.monte_carlo": ["MonteCarlo", "monte_carlo"],
    "api.thresholds": ["Thresholds", "thresholds"],
    "empirical.custom": ["custom_metric"],
    "models.search": ["SearchModel"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}

if TYPE_CHECKING:
    from rocular.api.analysis import Analysis as Analysis
    from rocular.api.analyze import analyze as analyze
    from rocular.api.arrays import Auc as Auc
    from rocular.api.arrays import AucDifference as AucDifference
    from rocular.api.arrays import auc as auc
    from rocular.api.arrays import compare as compare
    from rocular.api.convert import Conversion as Conversion
    from rocular.api.convert import convert as convert
    from rocular.api.convert import write as write
    from rocular.api.curve import Curves as Curves
    from rocular.api.curve import curve as curve
    from rocular.api.demo import demo as demo
    from rocular.api.demo import demo_path as demo_path
    from rocular.api.devices import Devices as Devices
    from rocular.api.devices import devices as devices
    from rocular.api.fit import Fits as Fits
    from rocular.api.fit import fit as fit
    from rocular.api.monte_carlo import MonteCarlo as MonteCarlo
    from rocular.api.monte_carlo import monte_carlo as monte_carlo
    from rocular.api.output import plot as plot
    from rocular.api.output import write_plot as write_plot
    from rocular.api.output import write_report as write_report
    from rocular.api.power import Power as Power
    from rocular.api.power import power as power
    from rocular.api.rasch import Rasch as Rasch
    from rocular.api.rasch import rasch as rasch
    from rocular.api.read import from_marks as from_marks
    from rocular.api.read import from_ratings as from_ratings
    from rocular.api.read import read as read
    from rocular.api.result import Result as Result
    from rocular.api.score import Scoring as Scoring
    from rocular.api.score import score as score
    from rocular.api.simulate import Simulation as Simulation
    from rocular.api.simulate import simulate as simulate
    from rocular.api.thresholds import Thresholds as Thresholds
    from rocular.api.thresholds import thresholds as thresholds
    from rocular.data.study import Reading as Reading
    from rocular.data.study import Study as Study
    from rocular.empirical.custom import custom_metric as custom_metric
    from rocular.models.search import SearchModel as SearchModel
else:
    __all__ = ["RocularError", "RocularWarning", *_MODULE_OF]

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'rocular' has no attribute {name!r}")
        return getattr(importlib.import_module(f"rocular.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return sorted(__all__)
