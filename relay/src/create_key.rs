//! The secret that `--create-key` asks of those who make boards.

use anyhow::{Context, Result, ensure};
use std::path::Path;

pub struct CreateKey(String);

impl CreateKey {
    pub fn load(file: &Path) -> Result<Self> {
        let read = || {
            let text = std::fs::read_to_string(file)?;
            let key = text.trim_start_matches('\u{feff}').trim();
            ensure!(!key.is_empty(), "it is empty");
            // A browser can send nothing else in a header.
            let printable = key.bytes().all(|byte| (b' '..=b'~').contains(&byte));
            ensure!(printable, "it must be one line of ASCII");
            Ok(Self(key.to_owned()))
        };
        read().with_context(|| format!("cannot read a create key from {}", file.display()))
    }

    /// Hashes compare in constant time.
    pub fn is(&self, offered: &str) -> bool {
        blake3::hash(offered.as_bytes()) == blake3::hash(self.0.as_bytes())
    }
}

/// For the commands that make a board.
#[derive(clap::Args)]
pub struct CreateKeyFlag {
    /// The file with the relay's create key, if it asks for one
    #[arg(long, env = "QUADBOARD_CREATE_KEY", value_name = "FILE")]
    create_key: Option<std::path::PathBuf>,
}

impl CreateKeyFlag {
    pub fn api(&self, base: &str) -> Result<crate::remote::Api> {
        let api = crate::remote::Api::new(base);
        Ok(match &self.create_key {
            Some(file) => api.with_key(CreateKey::load(file)?.0),
            None => api,
        })
    }
}
