"""The families of a panel."""
