//! The outer syntax of a PDF file, written as it goes: numbered objects, streams and their index.

use flate2::{Compression, write::ZlibEncoder};
use std::fmt::{self, Display};
use std::io::{self, BufWriter, Write};

/// An object's number, which prints as a reference to it.
#[derive(Clone, Copy)]
pub struct Reference(usize);

impl Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} 0 R", self.0)
    }
}

pub struct File<'a> {
    out: &'a mut dyn Write,
    written: u64,
    offsets: Vec<u64>,
}

impl<'a> File<'a> {
    pub fn new(out: &'a mut dyn Write) -> io::Result<Self> {
        let mut file = Self { out, written: 0, offsets: Vec::new() };
        file.write_all(b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n")?;
        Ok(file)
    }

    /// A number for an object that must be written before the end.
    pub fn reserve(&mut self) -> Reference {
        self.offsets.push(0);
        Reference(self.offsets.len())
    }

    pub fn object(&mut self, number: Reference, body: impl Display) -> io::Result<()> {
        self.offsets[number.0 - 1] = self.written;
        writeln!(self, "{} 0 obj\n{body}\nendobj", number.0)
    }

    /// As [`Self::object`], for a body that isn't text.
    pub fn filled(
        &mut self,
        number: Reference,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        self.offsets[number.0 - 1] = self.written;
        writeln!(self, "{} 0 obj", number.0)?;
        fill(self)?;
        writeln!(self, "\nendobj")
    }

    pub fn add(&mut self, body: impl Display) -> io::Result<Reference> {
        let number = self.reserve();
        self.object(number, body).map(|()| number)
    }

    /// Adds a stream of what `fill` writes, compressed.
    pub fn deflated(
        &mut self,
        entries: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Reference> {
        self.stream(&format!("{entries}/Filter/FlateDecode"), |out| {
            let mut packer = BufWriter::new(ZlibEncoder::new(out, Compression::new(3)));
            fill(&mut packer)?;
            packer.into_inner()?.try_finish()
        })
    }

    /// Its length is an object of its own, written afterwards, so nothing is held in memory.
    pub fn stream(
        &mut self,
        entries: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<Reference> {
        let (number, length) = (self.reserve(), self.reserve());
        self.offsets[number.0 - 1] = self.written;
        writeln!(self, "{} 0 obj\n<<{entries}/Length {length}>>\nstream", number.0)?;
        let start = self.written;
        fill(self)?;
        let size = self.written - start;
        writeln!(self, "\nendstream\nendobj")?;
        self.object(length, size).map(|()| number)
    }

    pub fn finish(mut self, catalog: Reference, info: Reference) -> io::Result<()> {
        let (start, offsets) = (self.written, std::mem::take(&mut self.offsets));
        let count = offsets.len() + 1;
        writeln!(self, "xref\n0 {count}\n0000000000 65535 f ")?;
        offsets.iter().try_for_each(|offset| writeln!(self, "{offset:010} 00000 n "))?;
        writeln!(
            self,
            "trailer\n<</Size {count}/Root {catalog}/Info {info}>>\nstartxref\n{start}\n%%EOF"
        )
    }
}

impl Write for File<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.out.write(bytes).inspect(|&count| self.written += count as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Text as the hexadecimal digits of UTF-16, in which nothing can end the string early.
pub fn hex(text: &str) -> String {
    text.encode_utf16().map(|unit| format!("{unit:04x}")).collect()
}
