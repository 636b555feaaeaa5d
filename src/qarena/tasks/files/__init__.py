"""Readers of users' own problems. None of them unpickles."""
