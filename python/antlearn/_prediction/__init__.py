"""The plain records from which every prediction is computed.

Nothing here imports scikit-learn or SciPy, so that a saved panel predicts without them.
"""
