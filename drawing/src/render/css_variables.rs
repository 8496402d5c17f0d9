//! Fills in an SVG's `var()` and `light-dark()`. Our rasteriser knows neither, and would paint
//! Mermaid's and draw.io's diagrams black.
//!
//! A variable in a style sheet counts everywhere, whatever its selector.

use super::xml::Escaped;
use resvg::usvg::roxmltree::{Document, Node, ParsingOptions};
use std::collections::HashMap;

const FUNCTIONS: [&str; 2] = ["var(", "light-dark("];
/// Variables can name each other, in a circle or many times over. These bound the work.
const MAX_DEPTH: u8 = 16;
const MAX_BYTES_READ: usize = 64 << 20;

/// `None` if it uses none, or they are too tangled.
pub fn filled_in(markup: &str) -> Option<String> {
    if !has_function(markup) {
        return None;
    }
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = Document::parse_with_options(markup, options).ok()?;
    let mut variables = Variables { shared: HashMap::new(), budget: MAX_BYTES_READ };
    for (name, value) in document.descendants().filter_map(sheet_in).flat_map(definitions) {
        // Later ones are mostly for a dark theme.
        variables.shared.entry(name).or_insert(value);
    }

    let (mut out, mut copied) = (String::new(), 0);
    let mut replace = |range: std::ops::Range<usize>, new: String| {
        if let Some(before) = markup.get(copied..range.start) {
            out.extend([before, &new]);
            copied = range.end;
        }
    };
    for node in document.descendants() {
        if let Some(sheet) = sheet_in(node).filter(|sheet| has_function(sheet)) {
            let sheet = variables.fill(&without_definitions(sheet), node, 0)?;
            replace(node.range(), format!("<style>{}</style>", Escaped(&sheet)));
        }
        for attribute in node.attributes().filter(|it| has_function(it.value())) {
            let value = variables.fill(&without_definitions(attribute.value()), node, 0)?;
            replace(attribute.range_value(), Escaped(&value).to_string());
        }
    }
    Some(out + markup.get(copied..).filter(|_| copied > 0)?)
}

fn has_function(css: &str) -> bool {
    FUNCTIONS.iter().any(|name| css.contains(name))
}

fn sheet_in<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    node.has_tag_name("style").then(|| node.text())?
}

fn definitions(css: &str) -> impl Iterator<Item = (&str, &str)> {
    let declarations = css.split([';', '{', '}']).filter_map(|it| it.trim().split_once(':'));
    declarations.filter(|it| it.0.starts_with("--")).map(|(name, value)| (name.trim(), value))
}

/// The rasteriser gives up on a rule at its first definition.
fn without_definitions(css: &str) -> String {
    let kept = css.split_inclusive([';', '{', '}']).map(|it| match it.trim().starts_with("--") {
        true if it.ends_with('}') => "}",
        true => "",
        false => it,
    });
    kept.collect()
}

struct Variables<'a> {
    shared: HashMap<&'a str, &'a str>,
    budget: usize,
}

impl<'a> Variables<'a> {
    fn spend(&mut self, text: &str) -> Option<()> {
        self.budget = self.budget.checked_sub(text.len() + 1)?;
        Some(())
    }

    fn fill(&mut self, css: &str, node: Node<'a, '_>, depth: u8) -> Option<String> {
        self.spend(css).filter(|()| depth < MAX_DEPTH)?;
        let (mut out, mut rest) = (String::new(), css);
        while let Some(open) = rest.find('(') {
            let (head, inside) = rest.split_at(open + 1);
            let Some(function) = FUNCTIONS.into_iter().find(|name| head.ends_with(name)) else {
                out += head;
                rest = inside;
                continue;
            };
            let (first, second, after) = arguments(inside)?;
            let chosen = match function {
                "var(" => self.value(first.trim(), node).unwrap_or(second),
                _ => first,
            };
            out += &head[..head.len() - function.len()];
            out += self.fill(chosen, node, depth + 1)?.trim();
            rest = after;
        }
        Some(out + rest)
    }

    fn value(&mut self, name: &str, node: Node<'a, '_>) -> Option<&'a str> {
        for style in node.ancestors().map(|node| node.attribute("style").unwrap_or_default()) {
            self.spend(style)?;
            if let Some((_, value)) = definitions(style).find(|it| it.0 == name) {
                return Some(value);
            }
        }
        self.shared.get(name).copied()
    }
}

/// What is before and after a function's first comma, and after its closing bracket.
fn arguments(inside: &str) -> Option<(&str, &str, &str)> {
    let (mut depth, mut comma) = (0, None);
    for (at, byte) in inside.bytes().enumerate() {
        match byte {
            b'(' => depth += 1,
            b')' if depth > 0 => depth -= 1,
            b')' => {
                let second = comma.map_or("", |comma| &inside[comma + 1..at]);
                return Some((&inside[..comma.unwrap_or(at)], second, &inside[at + 1..]));
            }
            b',' if depth == 0 => comma = comma.or(Some(at)),
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_definition_counts_and_otherwise_the_fallback() {
        let markup = r#"<svg style="--a:var(--no,rgb(1,2,3))"><style>g{--b:red;fill:var(--b)}</style>
            <g style="--b:blue;fill:var(--b)" stroke="light-dark(var(--a), #000)"/></svg>"#;
        let expected = r#"<svg style=""><style>g{fill:red}</style>
            <g style="fill:blue" stroke="rgb(1,2,3)"/></svg>"#;
        assert_eq!(filled_in(markup).unwrap(), expected);
    }

    #[test]
    fn variables_that_never_end_are_given_up_on() {
        let uses = |level: u8| format!("var(--{}) ", level + 1).repeat(20);
        let many: String = (0..14).map(|level| format!("--{level}:{};", uses(level))).collect();
        for style in ["--0:var(--0)", &many] {
            assert_eq!(filled_in(&format!(r#"<svg style="{style}" fill="var(--0)"/>"#)), None);
        }
    }
}
