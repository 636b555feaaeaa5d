"""Versioned, atomic result files, and tolerant reading of users' files."""
