//! Care for threads that paint what users made.
//!
//! A panic elsewhere ends the relay. But a rasteriser or an image decoder that trips over one
//! object holds no state that matters, and would trip again after every restart.

use anyhow::{Result, anyhow};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};

thread_local! {
    static IS_CONTAINED: Cell<bool> = const { Cell::new(false) };
}

/// A deeply nested SVG image is read by recursion, and a stack that overflows can't be contained.
const STACK_BYTES: usize = 64 << 20;

pub fn spawn(name: &str, paint: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    std::thread::Builder::new().name(name.into()).stack_size(STACK_BYTES).spawn(paint).map(drop)
}

/// Paints on a thread of its own, and gives the result.
pub async fn run<T: Send + 'static>(
    name: &str,
    paint: impl FnOnce() -> T + Send + 'static,
) -> Result<T> {
    let (sender, painted) = tokio::sync::oneshot::channel();
    spawn(name, move || drop(sender.send(contained(paint))))?;
    painted.await?
}

/// Runs `paint`, turning a panic into an error.
pub fn contained<T>(paint: impl FnOnce() -> T) -> Result<T> {
    let outer = IS_CONTAINED.replace(true);
    let result = catch_unwind(AssertUnwindSafe(paint));
    IS_CONTAINED.set(outer);
    result.map_err(|_| anyhow!("something on the board could not be painted"))
}

/// Whether a panic on this thread will be caught.
pub fn is_contained() -> bool {
    IS_CONTAINED.get()
}

/// Lets other threads go first, but not so far that this one starves while it holds a snapshot of the
/// database. Elsewhere than on Linux, this would slow the whole process.
pub fn yield_to_all() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::setpriority_process(None, 10);
}
