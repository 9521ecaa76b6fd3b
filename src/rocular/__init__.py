"""Is this reader, detector or device better than that one, and how sure are we?

Names are imported on first use, so that `import rocular` and `rocular --help` stay instant.
"""

import importlib
from typing import TYPE_CHECKING

from rocular.errors import RocularError as RocularError
from rocular.errors import RocularWarning as RocularWarning

__version__ = "0.2.0"

_EXPORTS = {
    "commands.analyze.run": ["analyze"],
    "commands.analyze.result": ["Analysis"],
    "arrays": ["Auc", "AucDifference", "auc", "compare"],
    "commands.convert.run": ["Conversion", "convert", "write"],
    "commands.curve.run": ["Curves", "curve"],
    "commands.demo.run": ["demo", "demo_path"],
    "commands.devices.run": ["Devices", "devices"],
    "commands.fit.run": ["fit"],
    "commands.fit.result": ["Fits"],
    "commands.monte_carlo.run": ["monte_carlo"],
    "commands.monte_carlo.result": ["MonteCarlo"],
    "outputs": ["plot", "write_plot", "write_report"],
    "commands.power.run": ["power"],
    "commands.power.result": ["Power"],
    "commands.rasch.run": ["Rasch", "rasch"],
    "studies": ["from_marks", "from_ratings", "read"],
    "commands.result": ["Result"],
    "commands.score.run": ["score"],
    "commands.score.result": ["Scoring"],
    "commands.simulate.run": ["Simulation", "simulate"],
    "commands.thresholds.run": ["Thresholds", "thresholds"],
    "data.study": ["Reading", "Study"],
    "empirical.custom": ["custom_metric"],
    "models.search": ["SearchModel"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}

if TYPE_CHECKING:
    from rocular.arrays import Auc as Auc
    from rocular.arrays import AucDifference as AucDifference
    from rocular.arrays import auc as auc
    from rocular.arrays import compare as compare
    from rocular.commands.analyze.result import Analysis as Analysis
    from rocular.commands.analyze.run import analyze as analyze
    from rocular.commands.convert.run import Conversion as Conversion
    from rocular.commands.convert.run import convert as convert
    from rocular.commands.convert.run import write as write
    from rocular.commands.curve.run import Curves as Curves
    from rocular.commands.curve.run import curve as curve
    from rocular.commands.demo.run import demo as demo
    from rocular.commands.demo.run import demo_path as demo_path
    from rocular.commands.devices.run import Devices as Devices
    from rocular.commands.devices.run import devices as devices
    from rocular.commands.fit.result import Fits as Fits
    from rocular.commands.fit.run import fit as fit
    from rocular.commands.monte_carlo.result import MonteCarlo as MonteCarlo
    from rocular.commands.monte_carlo.run import monte_carlo as monte_carlo
    from rocular.commands.power.result import Power as Power
    from rocular.commands.power.run import power as power
    from rocular.commands.rasch.run import Rasch as Rasch
    from rocular.commands.rasch.run import rasch as rasch
    from rocular.commands.result import Result as Result
    from rocular.commands.score.result import Scoring as Scoring
    from rocular.commands.score.run import score as score
    from rocular.commands.simulate.run import Simulation as Simulation
    from rocular.commands.simulate.run import simulate as simulate
    from rocular.commands.thresholds.run import Thresholds as Thresholds
    from rocular.commands.thresholds.run import thresholds as thresholds
    from rocular.data.study import Reading as Reading
    from rocular.data.study import Study as Study
    from rocular.empirical.custom import custom_metric as custom_metric
    from rocular.models.search import SearchModel as SearchModel
    from rocular.outputs import plot as plot
    from rocular.outputs import write_plot as write_plot
    from rocular.outputs import write_report as write_report
    from rocular.studies import from_marks as from_marks
    from rocular.studies import from_ratings as from_ratings
    from rocular.studies import read as read
else:
    __all__ = ["RocularError", "RocularWarning", *_MODULE_OF]

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'rocular' has no attribute {name!r}")
        return getattr(importlib.import_module(f"rocular.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return sorted(__all__)
