"""Converters of the freely licensed data sets that the bundled pipelines are trained on."""
