"""Robust selection: ants propose subsets, and rows that they never saw choose among them.

The best of many ants is partly lucky, so its own score cannot say whether to trust it. Each fold
therefore gets a colony that is blind to the fold's test rows, and offers a subset of each size.
The test rows choose the size and the model's parameters. The delivered columns are what a colony
on all rows offers at that size. steps.py has the whole in order.
"""
