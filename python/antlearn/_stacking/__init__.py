"""Stacks: the pool of members, their fits, and the strategies that choose among them."""
