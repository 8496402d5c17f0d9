//! Runs real members, on loopback and in network namespaces.

mod admin;
#[cfg(target_os = "linux")]
mod faults;
mod games;
#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "it is shared with the product's tests, whose package needs the relay")]
#[path = "../../../tests/src/hosts.rs"]
mod hosts;
mod intruders;
mod lanes;
#[cfg(target_os = "linux")]
mod routes;
mod support;
