"""Measure the speed and memory use of the package, pdfplumber and plain transformers."""
