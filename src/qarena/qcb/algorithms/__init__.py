"""One module a family of algorithms. Each has a list `ALGORITHMS`, which `catalogue` gathers."""
