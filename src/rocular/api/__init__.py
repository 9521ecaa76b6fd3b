"""The public verbs and their results: the only place that composes the other layers."""
