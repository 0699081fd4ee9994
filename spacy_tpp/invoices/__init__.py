"""Assembles invoices from the predicted roles and tables: splitting, assignment and checks."""
