"""Reductions of a batch's losses for your own loop: risks, WSGD, and their accumulation."""
