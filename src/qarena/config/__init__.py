"""The validated configuration. Light enough for the Snakefile to import."""
