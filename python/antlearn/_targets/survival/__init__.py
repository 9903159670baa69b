"""A time to an event, which some rows had not reached when their follow-up ended."""
