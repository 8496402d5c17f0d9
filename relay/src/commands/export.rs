use crate::export::{Format, parse_region};
use crate::http::EXPORT_NOTES;
use crate::remote::Api;
use anyhow::{Context, Result};
use kurbo::Rect;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Export {
    /// Any of the board's links
    link: String,
    /// The file to write: .excalidraw, .svg, .png, .pdf or .quadboard
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Only this part of the board, from its top left corner
    #[arg(long, value_name = "X,Y,W,H", allow_hyphen_values = true, value_parser = parse_region)]
    region: Option<Rect>,
    /// Pixels to a board unit, for PNG [default: 2]
    #[arg(long)]
    scale: Option<f64>,
    /// Use the dark theme's colours
    #[arg(long)]
    dark: bool,
    /// Leave out the paper
    #[arg(long)]
    transparent: bool,
}

impl Export {
    pub fn run(self) -> Result<()> {
        let (link, name) = (super::parse_link(&self.link)?, self.output.display());
        let extension = self.output.extension().unwrap_or_default();
        let format = Format::ALL
            .into_iter()
            .find(|format| extension.eq_ignore_ascii_case(format.extension()));
        let format = format.with_context(|| {
            format!("cannot tell what to write from the name {name}\n  End it in .excalidraw, .svg, .png, .pdf or .quadboard.")
        })?;
        let theme = if self.dark { "dark" } else { "light" };
        let mut path = format!(
            "export?format={}&theme={theme}&transparent={}",
            format.extension(),
            self.transparent
        );
        path.extend(
            self.region.map(|r| format!("&region={},{},{},{}", r.x0, r.y0, r.width(), r.height())),
        );
        path.extend(self.scale.map(|scale| format!("&scale={scale}")));

        // An earlier export of the same name is replaced only by a whole one.
        let cannot_write = || format!("cannot write {name}");
        let folder = std::path::absolute(&self.output)?.with_file_name("");
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut draft = builder.tempfile_in(folder).with_context(cannot_write)?;
        let (head, body) = Api::of_board(&link).get(&path)?.into_parts();
        std::io::copy(&mut body.into_reader(), &mut draft).with_context(cannot_write)?;
        draft.as_file().sync_all().with_context(cannot_write)?;
        draft.persist(&self.output).with_context(cannot_write)?;

        let notes = head.headers.get(EXPORT_NOTES).map_or(&[][..], |notes| notes.as_bytes());
        for note in percent_encoding::percent_decode(notes).decode_utf8_lossy().lines() {
            eprintln!("warning: {note}");
        }
        Ok(())
    }
}
