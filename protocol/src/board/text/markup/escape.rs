//! Puts backslashes before whatever would be read as a mark.

use super::inline::{MARKS, run_of};

/// Whether a line that starts so needs a backslash before it. Other openings start with a mark.
pub(super) fn opens(body: &str) -> bool {
    let hashes = run_of(body, '#');
    body.trim_end() == "---"
        || body.starts_with("- ")
        || body.starts_with("> ")
        || (1..=6).contains(&hashes) && body[hashes..].starts_with(' ')
}

/// Keeps a line of source from being a heading, a bullet, a quotation or a rule.
pub fn escape_opening(line: &str) -> String {
    let body = line.trim_start_matches([' ', '\t']);
    let margin = &line[..line.len() - body.len()];
    let is_needed = opens(body.trim_start_matches('\\')) || body.starts_with("* ");
    [margin, if is_needed { "\\" } else { "" }, body].concat()
}

/// The source for some words of one line, whatever comes before and after them.
pub fn escape_inline(words: &str, is_in_link: bool) -> String {
    let (mut out, mut before, mut backslashes) = (String::new(), None::<char>, 0);
    let mut letters = words.chars().peekable();
    while let Some(letter) = letters.next() {
        if MARKS.contains(&letter) {
            let after = letters.peek().copied();
            let both = |test: fn(char) -> bool| before.is_some_and(test) && after.is_some_and(test);
            let is_harmless = match letter {
                '*' | '_' | '~' => both(|c| c.is_ascii_alphanumeric()) || both(|c| c == ' '),
                '[' => !is_in_link,
                ']' => !is_in_link && after.is_some_and(|after| after != '('),
                _ => false,
            };
            out.extend(std::iter::repeat_n('\\', backslashes + usize::from(!is_harmless)));
        }
        backslashes = if letter == '\\' { backslashes + 1 } else { 0 };
        out.push(letter);
        before = Some(letter);
    }
    out
}
