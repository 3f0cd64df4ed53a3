"""Slow, obvious NumPy and Python versions of the ops. Nothing here imports jaxgraph."""
