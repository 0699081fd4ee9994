"""Process files in worker processes, under time and memory limits, locally or on Ray.

The command's own process never imports spaCy for a job, so it stays small and starts quickly.
These modules therefore import spaCy and Ray inside functions.
"""
