"""Labelled Docs from tables of values, annotation tools and public data sets."""
