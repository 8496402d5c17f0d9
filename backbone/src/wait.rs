//! Lets a plain thread use this crate's futures.

use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// Blocks this thread until one of this crate's futures is done. In async code, use `.await`.
pub fn wait<F: Future>(future: F) -> F::Output {
    wait_timeout(Duration::MAX, future).expect("there is no deadline")
}

/// As [`wait`], but drops the future and gives `None` once `timeout` has passed.
pub fn wait_timeout<F: Future>(timeout: Duration, future: F) -> Option<F::Output> {
    thread_local!(static WAKER: Waker = Arc::new(Unpark(thread::current())).into());
    let mut future = std::pin::pin!(future);
    let mut started = None;
    WAKER.with(|waker| {
        loop {
            if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(waker)) {
                return Some(output);
            }
            let waited = started.get_or_insert_with(Instant::now).elapsed();
            thread::park_timeout(timeout.checked_sub(waited)?);
        }
    })
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}
