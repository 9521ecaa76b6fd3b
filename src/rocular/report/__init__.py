"""Presentation: terminal text, figures, pages and workbooks, all drawn from one `Document`."""
