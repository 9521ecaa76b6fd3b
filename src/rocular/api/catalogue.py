"""Every metric by name. `rocular.names.MetricName` lists the same names for the command."""

from rocular.empirical.metrics import METRICS, Metric
from rocular.models.estimators import MODELS
from rocular.models.figure import FittedArea
from rocular.models.model import Model


def _fitted(model: Model) -> Metric:
    return Metric(
        f"{model.label} ROC area", lambda reading, _: FittedArea.of_reading(model, reading)
    )


CATALOGUE: dict[str, Metric] = {
    **METRICS,
    **{f"{name}-auc": _fitted(model) for name, model in MODELS.items()},
}
