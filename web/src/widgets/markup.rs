//! Puts the catalogue's words in the markup, which holds `{key}` in their place.
//!
//! Every screen is hidden until this has run, so nobody sees a key.

use crate::browser::dom;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlTemplateElement, Node};

const LABELS: [&str; 4] = ["aria-label", "title", "placeholder", "data-tip"];

pub fn fill(parent: &Node) {
    for node in std::iter::successors(parent.first_child(), Node::next_sibling) {
        if node.node_type() == Node::TEXT_NODE {
            if let Some(words) = node.node_value().and_then(filled) {
                node.set_node_value(Some(&words));
            }
        } else if let Some(template) = node.dyn_ref::<HtmlTemplateElement>() {
            fill(&template.content());
        } else if let Some(element) = node.dyn_ref::<Element>() {
            for name in LABELS {
                if let Some(words) = element.get_attribute(name).and_then(filled) {
                    dom::set_attribute(element, name, &words);
                }
            }
            fill(element);
        }
    }
}

fn filled(text: String) -> Option<String> {
    let words = |key| match key {
        "key-ctrl" if dom::is_apple() => "⌘".into(),
        "key-alt" if dom::is_apple() => "⌥".into(),
        key => catalogue::text(key, &[]),
    };
    catalogue::keys_in(&text).fold(None, |done: Option<String>, key| {
        Some(done.as_ref().unwrap_or(&text).replace(&format!("{{{key}}}"), &words(key)))
    })
}
