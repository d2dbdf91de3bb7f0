"""Looking for a witness. Here is the state of a search, and `tactics` has its moves."""
