"""Score key-value pairs on real invoices and forms. README.md beside this file has the method."""

from .evaluation import score

__all__ = ["score"]
