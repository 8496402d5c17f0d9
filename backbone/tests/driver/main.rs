//! Runs real members, on loopback and in network namespaces.

mod admin;
#[cfg(target_os = "linux")]
mod faults;
mod intruders;
mod lanes;
#[cfg(target_os = "linux")]
mod routes;
mod support;
