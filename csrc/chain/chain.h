/* The chain kernels. Include oddsmith.h, not this file. */
