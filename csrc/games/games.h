/* The games kernels. Include oddsmith.h, not this file. */
