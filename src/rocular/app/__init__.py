"""`rocular app`: a local web page. It calls the commands, and computes nothing of its own."""
