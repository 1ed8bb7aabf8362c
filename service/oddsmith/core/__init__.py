"""Typed wrappers around the C kernels: the only place that touches cffi. Arrays in, arrays out."""
