"""`rocular.devices`: a panel of yes-or-no tests. Start at `function`."""
