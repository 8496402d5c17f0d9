//! Tests and benchmarks that run the built product.

pub mod cluster;
pub mod conditions;
pub mod people;
pub mod relay;

#[cfg(target_os = "linux")]
pub mod hosts;
