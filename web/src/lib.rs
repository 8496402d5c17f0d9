//! Quadboard's page, in floors. A module imports only from those listed before it.
//!
//! The first nine have no browser in them, and are tested natively.

pub mod allowance;
pub mod flight;
pub mod full_cost;
pub mod keyring;
pub mod raster;
pub mod reconnect;
pub mod refusals;
pub mod replay;
pub mod slides;

#[cfg(target_arch = "wasm32")]
mod browser;

#[cfg(target_arch = "wasm32")]
mod widgets;

#[cfg(target_arch = "wasm32")]
mod device;

#[cfg(target_arch = "wasm32")]
mod render;

#[cfg(target_arch = "wasm32")]
mod app;

#[cfg(target_arch = "wasm32")]
mod panels;

#[cfg(target_arch = "wasm32")]
mod home;

#[cfg(target_arch = "wasm32")]
mod start;
