"""Is this reader, detector or device better than that one, and how sure are we?

Names are imported on first use, so that `import rocular` and `rocular --help` stay instant.
"""

import importlib
from typing import TYPE_CHECKING

from rocular.errors import RocularError as RocularError
from rocular.errors import RocularWarning as RocularWarning

__version__ = "0.2.0"

_EXPORTS = {
    "api.analyze.function": ["analyze"],
    "api.analyze.result": ["Analysis"],
    "api.arrays": ["Auc", "AucDifference", "auc", "compare"],
    "api.convert": ["Conversion", "convert", "write"],
    "api.curve": ["Curves", "curve"],
    "api.demo": ["demo", "demo_path"],
    "api.devices.function": ["Devices", "devices"],
    "api.fit.function": ["fit"],
    "api.fit.result": ["Fits"],
    "api.monte_carlo.function": ["monte_carlo"],
    "api.monte_carlo.result": ["MonteCarlo"],
    "api.output": ["plot", "write_plot", "write_report"],
    "api.power.function": ["power"],
    "api.power.result": ["Power"],
    "api.rasch.function": ["Rasch", "rasch"],
    "api.read": ["from_marks", "from_ratings", "read"],
    "api.result": ["Result"],
    "api.score.function": ["score"],
    "api.score.result": ["Scoring"],
    "api.simulate.function": ["Simulation", "simulate"],
    "api.thresholds": ["Thresholds", "thresholds"],
    "data.study": ["Reading", "Study"],
    "empirical.custom": ["custom_metric"],
    "models.search": ["SearchModel"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}

if TYPE_CHECKING:
    from rocular.api.analyze.function import analyze as analyze
    from rocular.api.analyze.result import Analysis as Analysis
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
    from rocular.api.devices.function import Devices as Devices
    from rocular.api.devices.function import devices as devices
    from rocular.api.fit.function import fit as fit
    from rocular.api.fit.result import Fits as Fits
    from rocular.api.monte_carlo.function import monte_carlo as monte_carlo
    from rocular.api.monte_carlo.result import MonteCarlo as MonteCarlo
    from rocular.api.output import plot as plot
    from rocular.api.output import write_plot as write_plot
    from rocular.api.output import write_report as write_report
    from rocular.api.power.function import power as power
    from rocular.api.power.result import Power as Power
    from rocular.api.rasch.function import Rasch as Rasch
    from rocular.api.rasch.function import rasch as rasch
    from rocular.api.read import from_marks as from_marks
    from rocular.api.read import from_ratings as from_ratings
    from rocular.api.read import read as read
    from rocular.api.result import Result as Result
    from rocular.api.score.function import score as score
    from rocular.api.score.result import Scoring as Scoring
    from rocular.api.simulate.function import Simulation as Simulation
    from rocular.api.simulate.function import simulate as simulate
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
