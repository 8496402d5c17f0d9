use hub::Keys;
use protocol::board::Key;

pub fn bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}

pub fn number() -> u64 {
    u64::from_be_bytes(bytes())
}

pub fn keys() -> Keys {
    Keys { owner: Key(bytes()), edit: Key(bytes()), view: Key(bytes()) }
}
