"""Reading a claim as a formula."""
