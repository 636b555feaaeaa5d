"""Stored results to rankings, statistics, tables, figures and the report."""
