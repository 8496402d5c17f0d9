//! Holds the catalogue against the code and the markup that use it.

use catalogue::{Argument, keys_in, text, tr};
use std::fs;
use std::path::Path;

const ENGLISH: &str = include_str!("../locales/en.ftl");
const USERS: [&str; 6] =
    ["catalogue/src", "drawing/src", "editor/src", "modules/src", "typeset/src", "web/src"];

/// The text of every file under a folder of the repository.
fn files(folder: impl AsRef<Path>) -> Vec<String> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(folder);
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => vec![fs::read_to_string(path).unwrap()],
    }
}

/// The key and the arguments' names, given what follows `tr!(`.
fn call(rest: &str) -> Option<(String, Vec<String>)> {
    let (key, rest) = rest.trim_start().strip_prefix('"')?.split_once('"')?;
    let mut depth = 0;
    let outermost = rest.chars().map_while(|it| {
        depth += i32::from(it == '(') - i32::from(it == ')');
        (depth >= 0).then_some(if depth == 0 { it } else { ' ' })
    });
    let list: String = outermost.collect();
    let names = list.split(',').filter_map(|it| it.split('=').next()).map(|it| it.trim().into());
    Some((key.into(), names.collect()))
}

fn uses() -> Vec<(String, Vec<String>)> {
    let mut uses = Vec::new();
    for source in USERS.iter().flat_map(files) {
        let code: String = source.lines().filter(|it| !it.trim_start().starts_with("//")).collect();
        let calls = code.match_indices("tr!(").filter(|(at, _)| !code[..*at].ends_with('s'));
        uses.extend(calls.filter_map(|(at, start)| call(&code[at + start.len()..])));
    }
    for markup in files("web/markup") {
        uses.extend(keys_in(&markup).map(|key| (key.into(), Vec::new())));
    }
    uses
}

#[test]
#[cfg_attr(not(debug_assertions), ignore = "only a debug build panics on a mistake")]
fn every_key_in_use_exists_and_gets_its_placeholders() {
    for (key, names) in uses() {
        for count in [0u32, 1, 2] {
            let values = names.iter().map(|name| (name.as_str(), &count as &dyn Argument));
            text(&key, &values.collect::<Vec<_>>());
        }
    }
}

#[test]
fn every_message_is_used() {
    let uses = uses();
    let lines = ENGLISH.lines().filter(|line| line.starts_with(char::is_alphabetic));
    // web/src/refusals.rs makes these keys from their codes, and tests them.
    let lines = lines.filter(|line| !line.starts_with("relay-cause-"));
    let unused = lines.filter_map(|line| line.split(' ').next()).filter(|key| {
        uses.iter().all(|(used, _)| used != key) && !ENGLISH.contains(&format!("{{ {key} }}"))
    });
    assert_eq!(unused.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn markup_has_no_sentences_of_its_own() {
    for markup in files("web/markup") {
        let texts = markup.split('<').filter_map(|tag| Some(tag.split_once('>')?.1));
        let labels = ["aria-label=\"", "title=\"", "placeholder=\"", "data-tip=\""]
            .iter()
            .flat_map(|start| markup.split(start).skip(1).filter_map(|it| it.split('"').next()));
        // A capital and then a small letter is a word, and neither a key nor a shortcut.
        let is_words = |text: &&str| {
            let mut pairs = text.chars().zip(text.chars().skip(1));
            pairs.any(|(first, next)| first.is_uppercase() && next.is_lowercase())
                && !["Quadboard", "Excalidraw"].contains(&text.trim())
        };
        assert_eq!(texts.chain(labels).find(is_words), None);
    }
}

#[test]
fn counts_are_grouped_and_choose_their_plural() {
    let said = [1u64, 1200].map(|count| tr!("object-count", count));
    assert_eq!(said, ["1 object", "1,200 objects"]);
}
