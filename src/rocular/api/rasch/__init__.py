"""`rocular.rasch`: right and wrong answers. Start at `function`."""
