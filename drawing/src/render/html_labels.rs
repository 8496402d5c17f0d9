//! Sets the HTML in an SVG as plain SVG text. Mermaid and others write every label as HTML, which
//! only a browser can lay out.

use super::fonts::FontFiles;
use super::xml::Escaped;
use crate::Measure;
use crate::text::wrap;
use protocol::board::style::Font;
use resvg::usvg::roxmltree::{Document, Node, ParsingOptions};
use svgtypes::{Length, LengthUnit};

/// For breaking lines where a style sheet, which we don't read, sets the size.
const USUAL_SIZE: f64 = 16.0;
const USUAL_LINE_HEIGHT: f64 = 1.3;
const BLOCKS: [&str; 11] = ["br", "div", "p", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6"];

/// The SVG with text in place of its HTML. `None` if it has none that shows words.
pub fn as_text(markup: &str) -> Option<String> {
    if !markup.contains("foreignObject") {
        return None;
    }
    let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
    let document = Document::parse_with_options(markup, options).ok()?;
    let (mut out, mut copied) = (String::new(), 0);
    for node in document.descendants().filter(|node| node.has_tag_name("foreignObject")) {
        let has_fallback = node.parent().is_some_and(|parent| parent.has_tag_name("switch"))
            && node.next_sibling_element().is_some();
        if node.range().start >= copied
            && !has_fallback
            && let Some(text) = label(node)
        {
            out.extend([markup.get(copied..node.range().start)?, &text]);
            copied = node.range().end;
        }
    }
    (copied > 0).then(|| out + &markup[copied..])
}

fn label(html: Node) -> Option<String> {
    let mut words = String::new();
    gather(html, &mut words);
    let lines = words.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "));
    let words = lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
    // The whole label takes the style of its first words.
    let first = html.descendants().find(|node| is_shown_text(*node))?;
    let style = |name| first.ancestors().find_map(|node| declared(node, name));

    let [x, y, width] = ["x", "y", "width"].map(|name| html.attribute(name).and_then(pixels));
    let in_font =
        || style("font")?.split([' ', '/']).filter(|it| it.ends_with("px")).find_map(pixels);
    let size = style("font-size").and_then(pixels).or_else(in_font);
    let pitch = style("line-height").and_then(|it| it.parse().ok()).unwrap_or(USUAL_LINE_HEIGHT);
    let (anchor, share) = match style("text-align") {
        Some("center") => ("middle", 0.5),
        Some("right" | "end") => ("end", 1.0),
        _ => ("start", 0.0),
    };
    // The box was measured in another font, so a line may pass its edge a little.
    let limit = width.filter(|_| style("white-space") != Some("nowrap")).map(|width| 1.1 * width);
    let width_of = |text: &str| FontFiles.width(text, Font::Sans) * size.unwrap_or(USUAL_SIZE);

    let (x, y) = (x.unwrap_or(0.0) + share * width.unwrap_or(0.0), y.unwrap_or(0.0));
    let transform = Escaped(html.attribute("transform").unwrap_or_default());
    let color = Escaped(style("color").unwrap_or("currentColor"));
    let size = size.map(|size| format!("font-size:{size}px")).unwrap_or_default();
    let family = style("font-family").or_else(|| Some(style("font")?.rsplit_once("px ")?.1));
    let family = family.map(|name| format!("font-family:{};", Escaped(name))).unwrap_or_default();
    let mut out = format!(r#"<g transform="{transform}">"#);
    for (row, line) in wrap(&words, limit, &width_of).iter().enumerate() {
        let (drop, text) = ((row as f64 + 0.5) * pitch + 0.35, Escaped(&line.text));
        let style = format!("fill:{color};stroke:none;text-anchor:{anchor};{family}{size}");
        out += &format!(r#"<text x="{x}" y="{y}" dy="{drop}em" style="{style}">{text}</text>"#);
    }
    Some(out + "</g>")
}

fn is_hidden(node: Node) -> bool {
    ["style", "script", "annotation"].contains(&node.tag_name().name())
        || declared(node, "display") == Some("none")
}

fn is_shown_text(node: Node) -> bool {
    node.is_text()
        && node.text().is_some_and(|text| !text.trim().is_empty())
        && !node.ancestors().any(is_hidden)
}

fn gather(node: Node, words: &mut String) {
    let edge = if BLOCKS.contains(&node.tag_name().name()) { "\n" } else { "" };
    if node.is_text() {
        *words += &node.text().unwrap_or_default().replace('\n', " ");
    } else if !is_hidden(node) {
        *words += edge;
        node.children().for_each(|child| gather(child, words));
        *words += edge;
    }
}

/// A property in an element's `style` attribute.
fn declared<'a>(node: Node<'a, '_>, name: &str) -> Option<&'a str> {
    let mut rules = node.attribute("style")?.split(';').filter_map(|rule| rule.split_once(':'));
    Some(rules.rfind(|rule| rule.0.trim() == name)?.1.trim_end_matches("!important").trim())
}

fn pixels(text: &str) -> Option<f64> {
    let Length { number, unit } = text.parse().ok()?;
    matches!(unit, LengthUnit::None | LengthUnit::Px).then_some(number)
}
