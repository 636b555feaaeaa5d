"""The ways to check an answer: by hidden cases, or against the unitary, state or energy that is asked."""
