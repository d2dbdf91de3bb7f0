"""The ways to move from case to case. Each spends the evaluations of one `Search`."""
