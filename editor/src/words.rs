//! Compares texts word by word, so that two people's typing can be joined and no word is cut.

use std::ops::Range;

/// Words, and the runs of space between them.
fn tokens(text: &str) -> Vec<&str> {
    let (mut tokens, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let end = rest.find(|c: char| c.is_whitespace() != first.is_whitespace());
        let (token, after) = rest.split_at(end.unwrap_or(rest.len()));
        tokens.push(token);
        rest = after;
    }
    tokens
}

/// The stretch of `base` that holds all of its differences from `edited`.
fn changed(base: &[&str], edited: &[&str]) -> Range<usize> {
    let same = |(a, b): &(&&str, &&str)| a == b;
    let start = base.iter().zip(edited).take_while(same).count();
    let ends = base[start..].iter().rev().zip(edited[start..].iter().rev());
    start..base.len() - ends.take_while(same).count()
}

/// What `edited` has in place of a stretch of `base` that holds all their differences.
fn in_place_of(stretch: &Range<usize>, base: &[&str], edited: &[&str]) -> String {
    edited[stretch.start..edited.len() - (base.len() - stretch.end)].concat()
}

/// What has been typed to make one text of another.
pub fn added(base: &str, edited: &str) -> String {
    let (base, edited) = (tokens(base), tokens(edited));
    in_place_of(&changed(&base, &edited), &base, &edited).trim_start().into()
}

/// The start and the end that two texts have in common.
pub fn shared(a: &str, b: &str) -> String {
    let mut own = tokens(a);
    own.drain(changed(&own, &tokens(b)));
    own.concat()
}

/// A text with two people's changes to it. Where both changed one place, both versions stay.
pub fn merged(base: &str, mine: &str, theirs: &str) -> String {
    if mine == base || theirs == base {
        return if mine == base { theirs } else { mine }.into();
    }
    let base = tokens(base);
    let mut edits = [theirs, mine].map(tokens).map(|edited| (changed(&base, &edited), edited));
    edits.sort_by_key(|(stretch, _)| stretch.start);
    let [(first, first_text), (second, second_text)] = &edits;
    let both = first.start..first.end.max(second.end);
    let middle = if first.start < second.start && first.end <= second.start {
        let between = base[first.end..second.start].concat();
        [in_place_of(first, &base, first_text), between, in_place_of(second, &base, second_text)]
    } else {
        let [a, b] = [first_text, second_text].map(|text| in_place_of(&both, &base, text));
        let holds = |a: &str, b: &str| format!(" {a} ").contains(&format!(" {} ", b.trim()));
        match () {
            () if holds(&b, &a) => [String::new(), String::new(), b],
            () if holds(&a, &b) => [a, String::new(), String::new()],
            () => [a, String::new(), b],
        }
    };
    let parts =
        [base[..both.start].concat()].into_iter().chain(middle).chain([base[both.end..].concat()]);
    parts.fold(String::new(), |text, part| {
        let is_word = |c: char| !c.is_whitespace();
        let would_join = text.ends_with(is_word) && part.starts_with(is_word);
        text + if would_join { " " } else { "" } + &part
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_in_different_places_are_both_made_and_in_one_place_both_kept() {
        assert_eq!(merged("a b c", "A b c", "a b c d"), "A b c d");
        assert_eq!(merged("a b c d e", "a c d e", "a b c d"), "a c d");
        assert_eq!(merged("Agenda", "Agenda tea", "Agenda\nbudget"), "Agenda\nbudget tea");
        assert_eq!(merged("ca", "cat", "car"), "car cat");
        assert_eq!(merged("Lec", "Lec by Bo", "Lecture one"), "Lecture one by Bo");
        assert_eq!(merged("", "一", "二"), "二 一");
        assert_eq!(merged("a", "a b c", "a b"), "a b c");
        assert_eq!(added("From Ann, with", "From Bob, with"), "Bob,");
    }

    #[test]
    fn no_word_that_either_added_is_lost() {
        let mut rng = fastrand::Rng::with_seed(1);
        let edit = |rng: &mut fastrand::Rng, base: &str, own: char| {
            let mut words = Vec::from_iter(base.split(' ').map(String::from));
            for number in 0..rng.u8(..4) {
                let at = rng.usize(..=words.len());
                let end = words.len().min(at + rng.usize(..2));
                words.splice(at..end, rng.bool().then(|| format!("{own}{number}")));
            }
            words.join(" ")
        };
        for _ in 0..2000 {
            let base = ["", "x", "x y", "x x y z"][rng.usize(..4)];
            let (mine, theirs) = (edit(&mut rng, base, 'm'), edit(&mut rng, base, 't'));
            let all = merged(base, &mine, &theirs);
            for word in
                [&mine, &theirs].iter().flat_map(|it| it.split(' ')).filter(|it| it.len() > 1)
            {
                assert!(
                    all.split(' ').any(|it| it == word),
                    "{base:?} {mine:?} {theirs:?} {all:?}"
                );
            }
        }
    }
}
