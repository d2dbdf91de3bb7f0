"""The statement that stands between a claim's Python and the provers."""
