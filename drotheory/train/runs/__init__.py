"""The parts of a run of `drotheory train`: its step, its processes and its folder."""
