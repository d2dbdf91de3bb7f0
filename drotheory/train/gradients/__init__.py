"""Per-example gradients of any model: Theorem 1's statistics, and the robust gradient."""
