/* The dice kernels. Include oddsmith.h, not this file. */
