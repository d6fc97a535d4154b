"""Plain torch modules and kernels, and the device that they run on."""
