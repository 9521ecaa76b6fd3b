"""Every metric by name. `rocular.names.MetricName` lists the same names for the command."""

from rocular.empirical.metrics import METRICS, Metric

CATALOGUE: dict[str, Metric] = {**METRICS}
