//! The log, on standard error. An event's fields may name a board, but never a key or any content.

use tracing::level_filters::LevelFilter;

#[derive(clap::Args)]
#[command(next_help_heading = "Log")]
pub struct LogFlags {
    /// Lines of text with key=value fields, or a JSON object on each line
    #[arg(long, env = "QUADBOARD_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    log_format: Format,
    /// The least that is logged: error, warn, info or debug
    #[arg(long, env = "QUADBOARD_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    log_level: LevelFilter,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl LogFlags {
    pub fn start(&self) {
        let log = tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false);
        let log = log.with_max_level(self.log_level);
        match self.log_format {
            Format::Text => log.init(),
            Format::Json => log.json().flatten_event(true).init(),
        }
    }

    /// Whether plain sentences may stand among the log's lines.
    pub fn is_for_people(&self) -> bool {
        self.log_format == Format::Text
    }
}
