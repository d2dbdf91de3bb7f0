"""Proofs of formulas with sums, maxima and expectations, for every size."""
