"""Simulators for checking answers, each exact and each under a budget of work.

Aer has most of these methods. They are written here because a check needs what it does not offer: a
cost of microseconds on small circuits, and a way to stop, reproducibly, on one that is too costly.
"""
