use catalogue::tr;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// More would be noise, and a file could make any number.
const MAX_NOTES: usize = 20;
const MAX_CHARACTERS: usize = 40;

/// What an import or export held, and whatever didn't come through as it was.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// How many elements of each type were read, under the file's own names for them.
    pub counts: BTreeMap<String, usize>,
    notes: BTreeMap<String, usize>,
    undrawn: BTreeSet<char>,
    /// The Debian packages that have fonts for them.
    packages: BTreeSet<&'static str>,
}

impl Report {
    pub fn total(&self) -> usize {
        self.counts.values().sum()
    }

    /// Sentences to show the user, as plain text. There are none if all came through.
    pub fn notes(&self) -> Vec<String> {
        let notes = self.notes.iter().map(|(note, &times)| tr!("note-repeated", note, times));
        let characters = self.undrawn.iter().map(|&c| format!("{c} (U+{:04X})", u32::from(c)));
        let characters = characters.collect::<Vec<_>>().join(", ");
        let packages = self.packages.iter().copied().collect::<Vec<_>>().join(" ");
        let sentences = [
            Some(match self.undrawn.len() {
                MAX_CHARACTERS => tr!("note-no-font-for-many", characters),
                _ => tr!("note-no-font", characters),
            }),
            (!packages.is_empty()).then(|| tr!("note-install-fonts", packages)),
            Some(tr!("note-svg-keeps-text")),
        ];
        let undrawn = Vec::from_iter(sentences.into_iter().flatten()).join(" ");
        let undrawn = (!self.undrawn.is_empty()).then_some(undrawn);
        notes.chain(undrawn).collect()
    }

    pub(crate) fn count(&mut self, kind: &str) {
        *self.counts.entry(kind.to_owned()).or_default() += 1;
    }

    pub(crate) fn note(&mut self, mut note: String) {
        if self.notes.len() >= MAX_NOTES && !self.notes.contains_key(&note) {
            note = tr!("note-more");
        }
        *self.notes.entry(note).or_default() += 1;
    }

    pub fn note_undrawn(&mut self, character: char, package: Option<&'static str>) {
        self.packages.extend(package);
        if self.undrawn.len() < MAX_CHARACTERS {
            self.undrawn.insert(character);
        }
    }
}

/// As in "3 elements (1 arrow, 2 text)".
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let counts: Vec<_> = self.counts.iter().map(|(kind, n)| format!("{n} {kind}")).collect();
        f.write_str(&tr!("element-counts", total = self.total(), counts = counts.join(", ")))
    }
}

/// Words from a file, made safe and short enough to quote in a message or a terminal.
pub(crate) fn excerpt(text: &str) -> String {
    text.chars().filter(|character| !character.is_control()).take(60).collect()
}
