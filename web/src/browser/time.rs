//! Clocks and timers.

use super::dom::{document, window};
use js_sys::{Date, Promise, Reflect};
use protocol::board::Millis;
use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

/// The wall clock. Unlike [`precise`], it goes on while a laptop sleeps.
pub fn now() -> Millis {
    Date::now() as Millis
}

/// Milliseconds since the page loaded, with a fraction.
pub fn precise() -> f64 {
    window().performance().map_or(0.0, |performance| performance.now())
}

/// As [`precise`], but when the current frame began, so that what moves by it moves evenly.
pub fn of_frame() -> f64 {
    let timeline = Reflect::get(&document(), &"timeline".into());
    let time = timeline.and_then(|timeline| Reflect::get(&timeline, &"currentTime".into()));
    time.ok().and_then(|time| time.as_f64()).unwrap_or_else(precise)
}

pub fn after(millis: u32, action: impl FnOnce() + 'static) {
    set_timeout(millis, Closure::once_into_js(action).unchecked_ref());
}

pub async fn sleep(millis: u32) {
    let _ = JsFuture::from(Promise::new(&mut |wake, _| set_timeout(millis, &wake))).await;
}

/// What `work` gives, unless it takes longer than this. Then it is dropped.
pub async fn within<T>(millis: u32, work: impl Future<Output = T>) -> Option<T> {
    let (mut work, mut timer) = (pin!(work), pin!(sleep(millis)));
    poll_fn(|context| match work.as_mut().poll(context) {
        Poll::Ready(result) => Poll::Ready(Some(result)),
        Poll::Pending => timer.as_mut().poll(context).map(|()| None),
    })
    .await
}

fn set_timeout(millis: u32, action: &js_sys::Function) {
    let _ = window().set_timeout_with_callback_and_timeout_and_arguments_0(action, millis as i32);
}

/// Repeats for as long as the page lives, though as rarely as once a minute in a hidden tab.
pub fn every(millis: u32, action: impl Fn() + 'static) {
    let action = Closure::<dyn Fn()>::new(action).into_js_value();
    let _ = window().set_interval_with_callback_and_timeout_and_arguments_0(
        action.unchecked_ref(),
        millis as _,
    );
}

pub fn next_frame(action: impl FnOnce() + 'static) {
    let _ = window().request_animation_frame(Closure::once_into_js(action).unchecked_ref());
}
