"""The chemistry suite's figures and its section of the report."""
