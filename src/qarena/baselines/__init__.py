"""What a user would do without a search: fixed ansatzes and ADAPT-VQE. And pruning, for what a search found."""
