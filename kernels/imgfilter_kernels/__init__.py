"""Numba kernels: arrays in, arrays out. Callers check the arguments."""
