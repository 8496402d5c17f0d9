//! Writes one object of a PDF.

use drawing::file::pdfs::PdfObject;
use flate2::{Compression, write::ZlibEncoder};
use std::fmt::Display;
use std::io::Write;

#[derive(Default)]
pub struct Body(pub PdfObject);

impl Body {
    pub fn put(&mut self, text: impl Display) {
        write!(self.0.body, "{text} ").expect("memory takes any write");
    }

    pub fn reference(&mut self, target: usize) {
        self.0.references.push((self.0.body.len(), target));
    }

    pub fn name(&mut self, name: &[u8]) {
        let escaped = name.iter().map(|&byte| match byte {
            _ if byte.is_ascii_alphanumeric() || b"+-._".contains(&byte) => char::from(byte).into(),
            _ => format!("#{byte:02x}"),
        });
        self.put(format_args!("/{}", escaped.collect::<String>()));
    }

    pub fn string(&mut self, bytes: &[u8]) {
        let digits: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        self.put(format_args!("<{}>", digits.concat()));
    }

    /// Ends a dictionary that has been begun, as that of a stream.
    pub fn stream(&mut self, data: &[u8]) {
        let head = format!("/Length {}>>\nstream\n", data.len());
        [head.as_bytes(), data, b"\nendstream"].iter().for_each(|part| self.0.body.extend(*part));
    }

    /// The same, and compresses it.
    pub fn deflated(&mut self, data: &[u8]) {
        let mut packer = ZlibEncoder::new(Vec::new(), Compression::new(3));
        let packed = packer.write_all(data).and_then(|()| packer.finish());
        self.put("/Filter/FlateDecode");
        self.stream(&packed.expect("memory takes any write"));
    }
}

/// With spaces between them. PDF has no exponents, and nothing that isn't finite.
pub fn numbers(numbers: &[f64]) -> String {
    let written = numbers.iter().map(|&it| if it.is_finite() { it } else { 0.0 }.to_string());
    written.collect::<Vec<_>>().join(" ")
}
