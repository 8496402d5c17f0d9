//! The registers of a page of a PDF. Its `Image` names the file, and its `Text` has its words.

use super::register::{Register, flag_register, packed_register};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PdfPage {
    /// In the stored file, from 0.
    pub index: u32,
    /// In the file that was imported, from 1.
    pub number: u32,
    /// Pages that were imported together share it.
    pub deck: u32,
    /// Width and height in points, upright.
    pub size: [f32; 2],
}
packed_register!(PdfPage, valid: |page| page.size.iter().all(|side| (1.0..1e7).contains(side)));

flag_register! {
    /// The page, or its picture, is mostly dark. What is written on it takes the dark theme's colours.
    DarkGround
}

/// Where each word of a page's text is: left, top, right and bottom, as shares of the page.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WordBoxes(pub Vec<[f32; 4]>);

/// Four edges of twelve bits each.
const PACKED: u8 = 1;
const BOX_BYTES: usize = 6;
const STEPS: u64 = 0xfff;

impl Register for WordBoxes {
    fn encode(&self) -> Vec<u8> {
        let mut out = vec![PACKED];
        for edges in &self.0 {
            let steps = edges.map(|edge| ((edge * STEPS as f32).round() as u64).min(STEPS));
            let bits = steps.iter().fold(0, |bits, step| (bits << 12) | step);
            out.extend(&bits.to_be_bytes()[8 - BOX_BYTES..]);
        }
        out
    }

    fn decode(value: &[u8]) -> Option<Self> {
        let edges = |bytes: &[u8]| {
            let bits = bytes.iter().fold(0, |bits, &byte| (bits << 8) | u64::from(byte));
            [36, 24, 12, 0].map(|shift| ((bits >> shift) & STEPS) as f32 / STEPS as f32)
        };
        Some(Self(value.strip_prefix(&[PACKED])?.chunks_exact(BOX_BYTES).map(edges).collect()))
    }
}
