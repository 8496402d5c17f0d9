//! Which resources some content uses. Many PDFs give every page all of the document's, so copying
//! them all would copy the pictures of pages that were left out.

use hayro::hayro_syntax::content::UntypedIter;
use hayro::hayro_syntax::object::{Dict, Object, Stream, dict_or_stream};
use std::collections::BTreeSet;

pub type Names = BTreeSet<Vec<u8>>;

/// The streams that draw a form, a pattern or a Type 3 font's letters.
pub fn content_of<'a>(object: &Object<'a>) -> Vec<Stream<'a>> {
    match object {
        Object::Stream(stream) if stream.dict().contains_key("BBox") => vec![stream.clone()],
        Object::Dict(font) => {
            let letters = font.get::<Dict>("CharProcs").unwrap_or_default();
            letters.keys().filter_map(|name| letters.get(name)).collect()
        }
        _ => Vec::new(),
    }
}

/// Every name that some streams mention. Whatever has no resources of its own uses its caller's.
pub fn names<'a>(
    content: &[u8],
    mut streams: Vec<Stream<'a>>,
    resources: &[(&str, Dict<'a>)],
) -> Names {
    let (mut names, mut new) = (Names::new(), mentioned(content));
    loop {
        for stream in streams.drain(..) {
            new.extend(mentioned(&stream.decoded_data().unwrap_or_default()));
        }
        new.retain(|name| !names.contains(name));
        if new.is_empty() {
            return names;
        }
        for (_, listed) in resources {
            let borrowers = new.iter().filter_map(|name| listed.get::<Object>(name)).filter(|it| {
                dict_or_stream(it).is_some_and(|(dict, _)| !dict.contains_key("Resources"))
            });
            streams.extend(borrowers.flat_map(|it| content_of(&it)));
        }
        names.append(&mut new);
    }
}

fn mentioned(content: &[u8]) -> Names {
    let (mut names, mut instructions) = (Names::new(), UntypedIter::new(content));
    while let Some(instruction) = instructions.next() {
        for operand in instruction.operands() {
            if let Object::Name(name) = operand {
                names.insert(name.to_vec());
            }
        }
    }
    names
}
