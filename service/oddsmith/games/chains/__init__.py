"""Finite Markov chains: the one solver behind every game that has no closed form."""
