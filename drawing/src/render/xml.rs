use std::fmt;

/// Text that is safe in an element or an attribute.
pub struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '<' | '>' | '&' | '"' | '\'' => write!(f, "&#{};", u32::from(character)),
            // XML has no way to write these, and one would spoil the whole file.
            ..' ' | '\u{fffe}' | '\u{ffff}' => f.write_str(" "),
            _ => write!(f, "{character}"),
        })
    }
}
