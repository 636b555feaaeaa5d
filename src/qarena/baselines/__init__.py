"""What a user would do without a search (fixed and adaptive ansatzes), and pruning after one."""
