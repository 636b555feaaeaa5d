"""Compiled simulators and angle optimisers. Nothing here knows of molecules or of learning."""
