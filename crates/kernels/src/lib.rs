//! The SIMD kernels behind tealight.
