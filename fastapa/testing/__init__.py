"""For the authors of plugins: a check of the contracts, simulated scenes, and a comparison of rules."""
