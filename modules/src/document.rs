//! Reads a Markdown file, or HTML from the clipboard.

use crate::Module;
use crate::import::explain;
use drawing::file::document::Document;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

pub struct Documents;

#[derive(Serialize, Deserialize)]
pub enum Written {
    Markdown(ByteBuf),
    Html(String),
}

impl Module for Documents {
    const NAME: &str = "document";
    /// What a refusal calls it, and the document.
    type Question = (String, Written);
    /// Or a sentence that says why there is none.
    type Answer = Result<Document, String>;

    fn answer((name, written): Self::Question) -> Self::Answer {
        let read = match written {
            Written::Markdown(bytes) => typeset::markdown::read(&bytes),
            Written::Html(html) => typeset::html::read(&html),
        };
        read.map_err(|error| explain(&name, error))
    }
}
