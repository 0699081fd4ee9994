"""Read image files with OCR."""
