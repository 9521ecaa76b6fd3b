"""Each option, declared once. Nothing here imports a numerical library."""
