//! Who this browser is.

use crate::browser;
use crate::browser::storage::Storage;
use catalogue::tr;
use client::Config;
use protocol::board::{BoardId, Key, PersonId};

const SECRET: &str = "quadboard.person";
const NAME: &str = "quadboard.name";

/// For a session on a board, as this browser's person.
pub fn config(board: BoardId, key: Key) -> Config {
    let seed = u64::from_le_bytes(browser::random());
    Config { board, key, secret: secret(), seed, name: own_name() }
}

/// What makes this browser the same person on every visit.
pub fn secret() -> Key {
    Storage::Device.get(SECRET).and_then(|secret| secret.parse().ok()).unwrap_or_else(|| {
        let secret = Key(browser::random());
        Storage::Device.set(SECRET, &secret.to_string());
        secret
    })
}

/// The name that this person chose. A link opens with no questions, so until then one is made up.
pub fn own_name() -> String {
    Storage::Device.get(NAME).filter(|name| !name.is_empty()).unwrap_or_else(|| {
        let [_, mood, animal, ..] = PersonId::of(secret()).0.map(usize::from);
        tr!(
            "made-up-name",
            mood = pick(tr!("made-up-moods"), mood),
            animal = pick(tr!("made-up-animals"), animal)
        )
    })
}

pub fn set_own_name(name: &str) {
    Storage::Device.set(NAME, name.trim());
}

/// Takes a name from another relay's address, unless one was chosen here.
pub fn suggest_own_name(name: &str) {
    if Storage::Device.get(NAME).is_none() {
        set_own_name(name);
    }
}

fn pick(list: String, index: usize) -> String {
    let words: Vec<_> = list.split(',').collect();
    words[index % words.len()].trim().into()
}
