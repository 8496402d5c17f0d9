//! Takes out of a text the differences that someone searching it would not type.
//!
//! A relay's index stores the result, so a change here needs a new data format.

use std::ops::Range;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Gives each letter of the folded text, with the bytes of `text` that it stands for.
pub fn fold(text: &str, mut visit: impl FnMut(Range<usize>, char)) {
    let (mut space, mut has_begun) = (None, false);
    let mut emit = |source: Range<usize>, letter: char| {
        if letter.is_whitespace() {
            space = has_begun.then_some(source);
            return;
        }
        if let Some(space) = space.take() {
            visit(space, ' ');
        }
        has_begun = true;
        visit(source, letter);
    };
    let mut letters = text.char_indices().peekable();
    while let Some((start, first)) = letters.next() {
        while letters.next_if(|&(_, next)| joins_the_last(next)).is_some() {}
        let source = start..letters.peek().map_or(text.len(), |next| next.0);
        if source.len() == 1 {
            emit(source, first.to_ascii_lowercase());
            continue;
        }
        let lower: String = text[source.clone()].nfkd().flat_map(char::to_lowercase).collect();
        // Й is a letter of its own. Composing again keeps か out of が, and 하 out of 한.
        let is_short_i = lower.starts_with("и\u{306}");
        for letter in lower.chars().filter(|&mark| is_short_i || !is_optional(mark)).nfc() {
            match spelling(letter) {
                Some(plain) => plain.chars().for_each(|letter| emit(source.clone(), letter)),
                None => emit(source.clone(), letter),
            }
        }
    }
}

/// Marks, Hangul's vowels and finals, and the narrow forms of the kana's voicing marks.
fn joins_the_last(letter: char) -> bool {
    !letter.is_ascii()
        && (is_combining_mark(letter)
            || matches!(letter, '\u{1160}'..='\u{11ff}' | '\u{ff9e}' | '\u{ff9f}'))
}

/// What writers often leave out. The marks of Indic and Thai scripts are vowels, and stay.
fn is_optional(mark: char) -> bool {
    match mark {
        // The stroke through ≠.
        '\u{338}' => false,
        // Latin, Greek and Cyrillic accents.
        '\u{300}'..='\u{36f}' => true,
        // Hebrew's points, and Arabic's short vowels and stretching.
        '\u{591}'..='\u{5c7}' => is_combining_mark(mark),
        '\u{64b}'..='\u{655}' | '\u{670}' | '\u{640}' => true,
        // A soft hyphen, and the choice between text and emoji.
        '\u{ad}' | '\u{fe0e}' | '\u{fe0f}' => true,
        _ => false,
    }
}

/// How people type the letters that Unicode doesn't take apart.
fn spelling(letter: char) -> Option<&'static str> {
    Some(match letter {
        'ß' => "ss",
        'æ' => "ae",
        'œ' => "oe",
        'ø' => "o",
        'ł' => "l",
        'đ' => "d",
        'ı' => "i",
        'ς' => "σ",
        '‘' | '’' => "'",
        '“' | '”' => "\"",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use crate::board::Text;

    fn found<'a>(text: &'a str, typed: &str) -> Option<&'a str> {
        Text::find(text, &Text::searchable(typed)).map(|range| &text[range])
    }

    #[test]
    fn case_accents_and_spacing_are_ignored_and_the_match_is_given_as_written() {
        for (text, typed, written) in [
            ("Le Café noir", "cafe", "Café"),
            ("le cafe\u{301} noir", "CAFÉ", "cafe\u{301}"),
            ("İİ İstanbul", "istanbul", "İstanbul"),
            ("Große Straße!", "strasse", "Straße"),
            ("Łódź", "lodz", "Łódź"),
            ("ΟΔΌΣ", "οδος", "ΟΔΌΣ"),
            ("Tiếng Việt", "viet", "Việt"),
            ("a ﬁne day", "fine", "ﬁne"),
            ("  Snell’s \n\t law", " snell's law ", "Snell’s \n\t law"),
            ("שָׁלוֹם", "שלום", "שָׁלוֹם"),
            ("كَتَبَ", "كتب", "كَتَبَ"),
            ("\u{1112}\u{1161}\u{11ab}", "한", "\u{1112}\u{1161}\u{11ab}"),
            ("हिंदी किताब", "किताब", "किताब"),
        ] {
            assert_eq!(found(text, typed), Some(written), "{typed} in {text}");
        }
    }

    #[test]
    fn marks_that_make_another_word_are_kept() {
        let pairs = [
            ("कुल", "कल"),
            ("ดี", "ดู"),
            ("が", "か"),
            ("한", "하"),
            ("мой", "мои"),
            ("a ≠ b", "a = b"),
        ];
        for (text, typed) in pairs {
            assert_eq!(found(text, typed), None, "{typed} in {text}");
        }
        assert_eq!(found("anything", "\u{301}"), None);
    }
}
