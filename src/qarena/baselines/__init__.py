"""What a user would do without a search (fixed ansatzes and ADAPT-VQE), and pruning after one."""
