"""Every check that a well-formed table means what it seems to."""
