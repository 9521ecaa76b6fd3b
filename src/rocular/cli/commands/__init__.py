"""One module for each subcommand. None imports a numerical library until it runs."""
