//! Quadboard's page.
//!
//! The first modules have no browser in them, and are tested natively. The rest is the shell:
//! `browser` wraps the browser's interfaces, `render` paints, and `page` joins everything up.

pub mod keyring;
pub mod raster;
pub mod redial;
pub mod replay;
pub mod slides;

#[cfg(target_arch = "wasm32")]
pub mod browser;
#[cfg(target_arch = "wasm32")]
pub mod editing;
#[cfg(target_arch = "wasm32")]
pub mod lecture;
#[cfg(target_arch = "wasm32")]
pub mod page;
#[cfg(target_arch = "wasm32")]
pub mod render;
