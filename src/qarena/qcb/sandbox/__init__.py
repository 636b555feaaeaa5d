"""Runs answers' Python where it can do no harm and see no hidden case.

`client` is the verifier's side. It starts `server`, which loads Qiskit once and forks a child for each
answer. The child applies `confine` to itself, then `runner` calls the answer, with `backend` for Aer.
"""
