//! The heavy parts of the page. Each is a function from a question to an answer, in a wasm file of
//! its own that the page fetches after the first screen.
//!
//! The page uses this crate for the types alone, so the linker leaves the work out of it. A page
//! only ever meets the modules of its own build, so these types may change freely.

pub mod document;
pub mod import;
pub mod latex;
pub mod search;

use protocol::wire;
use serde::{Serialize, de::DeserializeOwned};

pub trait Module {
    /// That of its program in `bin/`.
    const NAME: &str;
    type Question: Serialize + DeserializeOwned;
    type Answer: Serialize + DeserializeOwned;

    /// The page must not call this, or it would carry the code itself.
    fn answer(question: Self::Question) -> Self::Answer;
}

/// Replaces an encoded question with its encoded answer.
pub fn answer_in_place<M: Module>(buffer: &mut Vec<u8>) {
    let question = wire::decode(&std::mem::take(buffer)).expect("the page is of this build");
    *buffer = wire::encode(&M::answer(question));
}

/// Makes a program of a [`Module`]. It imports nothing, and has one buffer: the page calls `resize`,
/// writes its question at `address`, calls `answer`, and reads that many bytes at the new `address`.
#[macro_export]
macro_rules! export {
    ($module:ty) => {
        fn main() {}

        #[cfg(target_arch = "wasm32")]
        #[allow(unsafe_code, reason = "an export needs a fixed name")]
        const _: () = {
    thread_local!(static BUFFER: std::cell::RefCell<Vec<u8>> = Default::default());

            #[unsafe(no_mangle)]
            extern "C" fn resize(length: usize) {
                BUFFER.set(vec![0; length]);
            }

            #[unsafe(no_mangle)]
            extern "C" fn address() -> *mut u8 {
                BUFFER.with_borrow_mut(|buffer| buffer.as_mut_ptr())
            }

            #[unsafe(no_mangle)]
            extern "C" fn answer() -> usize {
                BUFFER.with_borrow_mut($crate::answer_in_place::<$module>);
                BUFFER.with_borrow(Vec::len)
            }
        };
    };
}
