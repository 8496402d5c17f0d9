use crate::Error;
use std::fmt;
use std::io::{Read, Write};
use std::path::Path;

const PREFIX: &str = "quadboard-cluster-key-1:";

/// A cluster's secret. Whoever has it can read and send everything.
///
/// A key file is one line: `quadboard-cluster-key-1:` and 64 hexadecimal digits.
#[derive(Clone)]
pub struct Key([u8; 32]);

impl Key {
    /// A new random key.
    pub fn generate() -> Self {
        Self(crate::random())
    }

    /// A key from 32 bytes, which must be random and secret.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }

    /// Writes a new random key to a file that only its owner can read. It never overwrites one.
    pub fn create(path: impl AsRef<Path>) -> Result<Self, Error> {
        let (path, key) = (path.as_ref(), Self::generate());
        let mut options = std::fs::File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let written = options.write(true).create_new(true).open(path).and_then(|mut file| {
            writeln!(file, "{PREFIX}{}", blake3::Hash::from_bytes(key.0).to_hex())?;
            file.sync_all()
        });
        match written {
            Ok(()) => Ok(key),
            Err(error) => Err(Error::Key(format!("cannot create {}: {error}", path.display()))),
        }
    }

    /// Reads a key file. On Unix, one that is open to more than its owner and its group is refused.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let (path, mut text) = (path.as_ref(), String::new());
        let failed = |cause: &dyn fmt::Display| {
            Error::Key(format!("cannot read a cluster key from {}: {cause}", path.display()))
        };
        let file = std::fs::File::open(path).map_err(|error| failed(&error))?;
        (&file).take(4096).read_to_string(&mut text).map_err(|error| failed(&error))?;
        let key = text.parse().map_err(|error| failed(&error))?;
        #[cfg(unix)]
        {
            let metadata = file.metadata().map_err(|error| failed(&error))?;
            if std::os::unix::fs::MetadataExt::mode(&metadata) & 0o006 != 0 {
                let path = path.display();
                return Err(Error::Key(format!(
                    "the cluster key in {path} is open to every user of this machine\n  \
                     Run `chmod o-rw {path}`. If a service reads it, give the file that service's \
                     group and mode 640."
                )));
            }
        }
        Ok(key)
    }

    /// Each use has a key of its own, so that none can be turned against another.
    pub(crate) fn derive(&self, purpose: &str) -> [u8; 32] {
        blake3::derive_key(purpose, &self.0)
    }

    /// Tells keys apart in the clear, without helping anyone to guess one.
    pub(crate) fn fingerprint(&self) -> [u8; 4] {
        let [a, b, c, d, ..] = self.derive("quadboard backbone 1 fingerprint");
        [a, b, c, d]
    }
}

impl std::str::FromStr for Key {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim_start_matches('\u{feff}').trim();
        let digits = text.strip_prefix(PREFIX).ok_or_else(|| {
            Error::Key(format!("a key starts with {PREFIX:?}; make one with `quadboard keygen`"))
        })?;
        let bytes = blake3::Hash::from_hex(digits).map_err(|_| {
            Error::Key(format!("{PREFIX:?} must be followed by exactly 64 hexadecimal digits"))
        })?;
        Ok(Self(bytes.into()))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Key({:08x})", u32::from_be_bytes(self.fingerprint()))
    }
}
