"""Reading a claim's body as one formula, whatever its sizes."""
