//! The notes of Obsidian's Excalidraw plugin: Markdown that lists the drawing's texts, and ends with
//! the drawing in a code block.

use super::{cut_short, lz_string};
use crate::file::{ImportError, excalidraw};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

pub struct Note<'a> {
    markdown: &'a str,
    /// From the code block's first line to the end of the file.
    block: &'a str,
    is_compressed: bool,
}

/// Each line without its end, and the text from that end on.
fn lines(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.split_inclusive('\n').scan(0, |at, line| {
        *at += line.len();
        Some((line.trim_end(), &text[*at..]))
    })
}

fn is_heading(line: &str, name: &str) -> bool {
    line.starts_with('#') && line.trim_start_matches('#').trim() == name
}

impl<'a> Note<'a> {
    /// The last block counts, since the note's own words may look like one.
    pub fn find(text: &'a str) -> Option<Self> {
        let (mut found, mut is_under_heading) = (None, false);
        for (line, block) in lines(text).filter(|(line, _)| !line.is_empty()) {
            let is_compressed = line == "```compressed-json";
            if is_under_heading && (is_compressed || line == "```json") {
                let markdown = &text[..text.len() - block.len()];
                found = Some(Self { markdown, block, is_compressed });
            }
            is_under_heading = is_heading(line, "Drawing");
        }
        found
    }

    pub fn open(self) -> Result<Value, ImportError> {
        // The oldest notes close the block on the JSON's own line.
        let end = self.block.find("\n```").or_else(|| self.block.rfind("```"));
        let block = &self.block[..end.ok_or_else(cut_short)?];
        let mut file = match self.is_compressed {
            true => excalidraw::parse(lz_string::unpack(block)?.as_bytes())?,
            false => excalidraw::parse(block.as_bytes())?,
        };
        let elements = file["elements"].as_array().into_iter().flatten();
        let texts = self.texts(&elements.filter_map(|element| element["id"].as_str()).collect());
        for element in file["elements"].as_array_mut().into_iter().flatten() {
            let listed = element["id"].as_str().and_then(|id| texts.get(id));
            let Some(listed) = listed.filter(|_| element["type"] == "text") else { continue };
            let is_as_drawn = ["rawText", "originalText", "text"].iter().any(|&key| {
                let words = element[key].as_str().map(str::split_whitespace);
                words.is_some_and(|words| words.eq(listed.split_whitespace()))
            });
            if !is_as_drawn {
                element["text"] = listed.as_str().into();
                element["originalText"] = listed.as_str().into();
                // The saved size is that of other words.
                if element["containerId"].is_string() || element["autoResize"] != false {
                    element["width"] = 0.into();
                }
            }
        }
        Ok(file)
    }

    /// By their elements' ids. They can be edited as Markdown, and then outrank the drawing's own.
    fn texts(&self, ids: &FxHashSet<&str>) -> FxHashMap<&'a str, String> {
        let list = lines(self.markdown).filter(|line| is_heading(line.0, "Text Elements")).last();
        let (mut texts, mut words) = (FxHashMap::default(), String::new());
        for (line, _) in lines(list.map_or("", |(_, below)| below)) {
            // The plugin's own ids have eight letters, and may outlive their elements.
            let is_id = |id: &str| ids.contains(id) || id.len() == 8 && !id.contains(' ');
            match line.rsplit_once(" ^").filter(|(_, id)| is_id(id)) {
                Some((last, id)) => {
                    texts.insert(id, (std::mem::take(&mut words) + last).trim().to_owned());
                }
                // The plugin's own marker for an empty list.
                None if line.starts_with("^_dummy!_") => words.clear(),
                None => words.extend([line, "\n"]),
            }
        }
        texts
    }
}
