"""A proof's formula, evaluated beside the untouched body. It can only take a verdict away."""
