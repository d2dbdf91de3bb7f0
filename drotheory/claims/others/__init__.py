"""What neither work states: the textbook's inequalities, the risks' duals, and our certificates."""
