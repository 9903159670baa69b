"""Reports and summaries: what they say of a fit, of an outside cohort, and of a discovery."""
