//! Takes a board's keys out of its objects' links to that board, where pasted addresses put them.

use protocol::board::{BoardId, Change, Foreign, Hyperlink, Object, Text, markup};

/// The change that takes them out, if there are any.
pub fn without_keys(object: &Object, board: BoardId) -> Option<Change> {
    let link = object.get().and_then(|Hyperlink(link)| keyless(&link, board));
    let extras = object.get().and_then(|Foreign(json)| keyless(&json, board));
    let mut change = Change::new(object.id());
    if let Some(link) = link {
        change = change.set(&Hyperlink(link));
    }
    if let Some(json) = extras {
        change = change.set(&Foreign(json));
    }
    if let Some(text) = object.get::<Text>().filter(|text| text.is_markup) {
        let content = markup::with_addresses(&text.content, |address| keyless(address, board));
        if content != text.content {
            change = change.set(&Text { content, ..text });
        }
    }
    Some(change).filter(|change| !change.is_empty())
}

/// A mail program may have wrapped the address in one of its own, percent-encoded.
fn keyless(text: &str, board: BoardId) -> Option<String> {
    let (board, mut rest, mut out) = (board.to_string(), text, String::new());
    while let Some(at) = rest.find(&board) {
        let end = rest[at..].find(['"', ' ']).map_or(rest.len(), |length| at + length);
        let mut address = &rest[at..end];
        out += &rest[..at];
        while let Some((start, name)) = first_key_in(address) {
            out += &address[..start];
            let is_of_key = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
            address = address[start + name.len()..].trim_start_matches(is_of_key);
            address = address.strip_prefix('&').or(address.strip_prefix("%26")).unwrap_or(address);
        }
        out += address;
        out.truncate(out.trim_end_matches(['#', '&']).len());
        rest = &rest[end..];
    }
    Some(out + rest).filter(|out| out != text)
}

fn first_key_in(address: &str) -> Option<(usize, &'static str)> {
    let names = ["key=", "key%3D", "key%3d"];
    names.into_iter().filter_map(|name| Some((address.find(name)?, name))).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_boards_own_keys_go() {
        let board = BoardId([7; 12]);
        for (stored, exported) in [
            ("http://a/b/OWN#key=k-_1&at=1,2,3", "http://a/b/OWN#at=1,2,3"),
            ("http://a/b/OWN/?x=1#at=1,2,3&key=k", "http://a/b/OWN/?x=1#at=1,2,3"),
            ("https://mail/?u=a%2Fb%2FOWN%23key%3Dk%26at", "https://mail/?u=a%2Fb%2FOWN%23at"),
            (r#"["/b/OWN#key=k","/b/other#key=k"]"#, r#"["/b/OWN","/b/other#key=k"]"#),
        ] {
            let [stored, exported] =
                [stored, exported].map(|it| it.replace("OWN", &board.to_string()));
            assert_eq!(keyless(&stored, board), Some(exported));
        }
        assert_eq!(keyless("https://maps.example/?key=k#", board), None);
    }
}
