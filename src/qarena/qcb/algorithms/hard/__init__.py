"""The hard tier: families whose items are drawn from the seed, at the levels 1 to 5."""
