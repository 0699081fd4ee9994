"""NumPy operations on boxes: lines, skew, neighborhoods and rule-based reading orders."""
