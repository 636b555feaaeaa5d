"""Graded answers of language models to tables, figures and a section of the report."""
