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
        let notes = self.notes.iter().map(|(note, &times)| match times {
            1 => format!("{note}."),
            _ => format!("{note} ({times} times)."),
        });
        let characters = self.undrawn.iter().map(|&c| format!("{c} (U+{:04X})", u32::from(c)));
        let characters = characters.collect::<Vec<_>>().join(", ");
        let more = if self.undrawn.len() == MAX_CHARACTERS { " and others" } else { "" };
        let packages = self.packages.iter().copied().collect::<Vec<_>>().join(" ");
        let remedy = match packages.is_empty() {
            true => String::new(),
            false => format!(
                " On Debian or Ubuntu, its host can run \"apt install {packages}\" and restart it."
            ),
        };
        let undrawn = (!self.undrawn.is_empty()).then(|| {
            format!(
                "The relay has no font for {characters}{more}.{remedy} An SVG export keeps them as text."
            )
        });
        notes.chain(undrawn).collect()
    }

    pub(crate) fn count(&mut self, kind: &str) {
        *self.counts.entry(kind.to_owned()).or_default() += 1;
    }

    pub(crate) fn note(&mut self, note: impl Into<String>) {
        let mut note = note.into();
        if self.notes.len() >= MAX_NOTES && !self.notes.contains_key(&note) {
            note = "Something more was left out or shown differently".to_owned();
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
        match self.total() {
            0 => write!(f, "0 elements"),
            1 => write!(f, "1 element ({})", counts[0]),
            total => write!(f, "{total} elements ({})", counts.join(", ")),
        }
    }
}

/// Words from a file, made safe and short enough to quote in a message or a terminal.
pub(crate) fn excerpt(text: &str) -> String {
    text.chars().filter(|character| !character.is_control()).take(60).collect()
}
