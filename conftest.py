import gc

# As in the workers of `drotheory check`: at the default, collecting takes a fifth of a proof.
gc.set_threshold(50_000)
