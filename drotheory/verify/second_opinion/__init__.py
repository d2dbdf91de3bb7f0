"""Whether Python's own run of a body bears out the reader's. It can only withhold a verdict."""
