"""Converts results to records, JSON, CSV, workbooks, terminal tables and HTML pages."""
