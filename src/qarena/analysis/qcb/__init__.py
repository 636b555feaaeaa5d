"""QCircuitBench's items as tables, a figure and a section of the report."""
