"""The three ways to check an answer: by hidden cases, by its unitary, and by the state it prepares."""
