//! What the demo's lectures are about.

use super::figures::{self, Figure};
use protocol::board::style::Color;

pub struct Subject {
    pub name: &'static str,
    pub color: Color,
    pub figures: [Figure; 3],
    pub topics: [&'static str; 4],
    /// In the letters that `handwriting` has.
    pub facts: [&'static str; 6],
}

pub static SUBJECTS: [Subject; 7] = [
    Subject {
        name: "Mathematics",
        color: Color(0x1971_c2ff),
        figures: [figures::spirograph, figures::dragon, figures::harmonics],
        topics: ["Curves", "Series", "Primes", "Symmetry"],
        facts: [
            "there is no largest prime: multiply all that you know, and add 1.",
            "1 + 3 + 5 + 7 = 16. the first n odd numbers add up to n squared.",
            "a wheel that rolls inside a ring draws a hypotrochoid.",
            "enough sine waves add up to almost any shape.",
            "the angles of a flat triangle add up to 180 degrees.",
            "a square's diagonal is no fraction of its side.",
        ],
    },
    Subject {
        name: "Biology",
        color: Color(0x2f9e_44ff),
        figures: [figures::tree, figures::sunflower, figures::network],
        topics: ["Growth", "Cells", "Heredity", "Food webs"],
        facts: [
            "a sunflower turns about 137.5 degrees from one seed to the next.",
            "most of a tree's dry weight came out of the air.",
            "three bases of dna spell one amino acid.",
            "lungs, roots and rivers all branch to reach more with less.",
            "mitochondria were once bacteria, and still have their own genes.",
            "about a tenth of the energy passes up each link of a food chain.",
        ],
    },
    Subject {
        name: "Astronomy",
        color: Color(0x6741_d9ff),
        figures: [figures::orbits, figures::ridges, figures::spirograph],
        topics: ["Orbits", "Starlight", "Pulsars", "Tides"],
        facts: [
            "an orbit is an ellipse, with the sun at one focus.",
            "sunlight is about 8 minutes old when it gets here.",
            "a planet sweeps out equal areas in equal times.",
            "the moon always shows us the same face.",
            "a pulsar is a spinning star about as wide as a city.",
            "hot stars are blue, and cool ones are red.",
        ],
    },
    Subject {
        name: "Physics",
        color: Color(0xe031_31ff),
        figures: [figures::butterfly, figures::flow, figures::harmonics],
        topics: ["Chaos", "Waves", "Fields", "Motion"],
        facts: [
            "force = mass x acceleration.",
            "in a chaotic system, a tiny difference doubles again and again.",
            "a pendulum four times as long takes twice as long to swing.",
            "energy changes its form, but never its amount.",
            "without air, a feather falls as fast as a hammer.",
            "light has the same speed for everyone who measures it.",
        ],
    },
    Subject {
        name: "Geography",
        color: Color(0x0c85_99ff),
        figures: [figures::ridges, figures::flow, figures::tree],
        topics: ["Mountains", "Currents", "Rivers", "Maps"],
        facts: [
            "the shorter your ruler, the longer the coast.",
            "continents move about as fast as fingernails grow.",
            "no flat map keeps both areas and angles true.",
            "a river cuts the outside of a bend, and builds up the inside.",
            "water covers 71 parts in 100 of the earth.",
            "close contours mean a steep slope.",
        ],
    },
    Subject {
        name: "Computing",
        color: Color(0xe859_0cff),
        figures: [figures::dragon, figures::network, figures::tree],
        topics: ["Quadtrees", "Token rings", "Searching", "Merging"],
        facts: [
            "a quadtree cuts a square in four, and then cuts each quarter.",
            "only whoever holds the token may send, so all agree on the order.",
            "20 halvings find one thing among a million.",
            "if the later write always wins, copies can merge in any order.",
            "the fastest message is the one that you never send.",
            "a hash is a short name for a long thing.",
        ],
    },
    Subject {
        name: "Music",
        color: Color(0xc225_5cff),
        figures: [figures::sunflower, figures::harmonics, figures::spirograph],
        topics: ["Harmonics", "Rhythm", "Tuning", "Form"],
        facts: [
            "halve a string, and it sounds an octave higher.",
            "a fifth is three beats of one wave to two of another.",
            "twelve pure fifths overshoot seven octaves by a little.",
            "overtones are why a flute and a violin differ on the same note.",
            "orchestras tune to an a of about 440 hertz.",
            "a round is a tune that accompanies itself.",
        ],
    },
];
