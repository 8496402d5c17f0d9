//! The JSON of the history routes. It goes through `Value`, which the page has anyway: a typed
//! reader for each shape would add 4 kB to every first visit.

use crate::browser::http::Failure;
use protocol::session::history::{Contributor, Rewind, Timeline};
use serde_json::Value;

fn read<T>(json: &[u8], take: fn(&Value) -> Option<T>) -> Result<T, Failure> {
    let taken = serde_json::from_slice(json).ok().as_ref().and_then(take);
    taken.ok_or_else(|| Failure { status: None, message: "the relay’s answer is garbled".into() })
}

fn contributor(author: &Value) -> Option<Contributor> {
    Some(Contributor {
        id: author["id"].as_str()?.into(),
        name: author["name"].as_str()?.into(),
        is_person: author["is_person"].as_bool()?,
        edits: author["edits"].as_u64()?,
        first: author["first"].as_u64()?,
        last: author["last"].as_u64()?,
    })
}

pub fn timeline(json: &[u8]) -> Result<Timeline, Failure> {
    read(json, |all| {
        Some(Timeline {
            moments: all["moments"].as_array()?.iter().map(Value::as_u64).collect::<Option<_>>()?,
            authors: all["authors"].as_array()?.iter().map(contributor).collect::<Option<_>>()?,
        })
    })
}

pub fn objects_rewound(json: &[u8]) -> Result<u64, Failure> {
    read(json, |rewound| rewound["objects"].as_u64())
}

/// A contributor's id is URL-safe, so it needs no escaping.
pub fn request(rewind: Rewind) -> String {
    match rewind {
        Rewind::Restore { to } => format!(r#"{{"restore":{{"to":{to}}}}}"#),
        Rewind::TakeBack { id, after } => {
            let after = after.map_or("null".into(), |time| time.to_string());
            format!(r#"{{"take_back":{{"id":"{id}","after":{after}}}}}"#)
        }
    }
}
