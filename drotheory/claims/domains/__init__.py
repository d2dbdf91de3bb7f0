"""What the claims range over: sizes, weight sets, their points, and tallies of a sample."""
