"""Experiments on the chemistry environments: training, controls and scoring."""
