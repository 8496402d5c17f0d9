//! Tests and benchmarks that run the built product.
