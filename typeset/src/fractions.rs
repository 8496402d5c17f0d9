//! ratex puts a thin space on each side of a fraction, as plain TeX's `\over` has. LaTeX and KaTeX
//! put a fraction in braces, which gives it none.

use ratex_parser::ParseNode;

/// Puts each fraction in braces. The parser has bounded the depth.
pub fn brace(node: &mut ParseNode) {
    use ParseNode as Node;
    let children: Vec<&mut Node> = match node {
        Node::OrdGroup { body, .. }
        | Node::Text { body, .. }
        | Node::Color { body, .. }
        | Node::Styling { body, .. }
        | Node::Sizing { body, .. }
        | Node::LeftRight { body, .. }
        | Node::Phantom { body, .. }
        | Node::MClass { body, .. }
        | Node::HBox { body, .. }
        | Node::Tag { body, .. } => body.iter_mut().collect(),
        Node::Sqrt { body, .. }
        | Node::Font { body, .. }
        | Node::Overline { body, .. }
        | Node::Underline { body, .. }
        | Node::Enclose { body, .. }
        | Node::XArrow { body, .. }
        | Node::Accent { base: body, .. }
        | Node::HorizBrace { base: body, .. } => vec![body],
        Node::Op { body, .. } => body.iter_mut().flatten().collect(),
        Node::Array { body, .. } => body.iter_mut().flatten().collect(),
        Node::SupSub { base, sup, sub, .. } => {
            [base, sup, sub].into_iter().filter_map(|part| part.as_deref_mut()).collect()
        }
        Node::GenFrac { numer, denom, .. } => vec![numer, denom],
        _ => Vec::new(),
    };
    children.into_iter().for_each(brace);
    if let Node::GenFrac { mode, .. } = *node {
        let group = |body| Node::OrdGroup { mode, body, semisimple: None, loc: None };
        let fraction = std::mem::replace(node, group(Vec::new()));
        *node = group(vec![fraction]);
    }
}
