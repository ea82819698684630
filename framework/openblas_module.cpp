// The full spectrum loads this module, and through it OpenBLAS. As a dependency of a file of ours,
// that library is found wherever the linker found it, and is packed into a wheel.
extern "C" int openblas_get_num_threads();

// Without a use, the linker would drop the dependency.
extern "C" int planted_openblas_threads() { return openblas_get_num_threads(); }
