"""The kinds of target. Each is a folder with its task, likelihood, metrics and report.

kinds.py lists the tasks, and likelihoods.py the likelihoods. The lists are separate, and no
``__init__`` here imports anything, because a saved panel needs its likelihood without scikit-learn.
"""
