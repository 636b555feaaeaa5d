"""Gymnasium environments: circuit search and the four chemistry ones."""
