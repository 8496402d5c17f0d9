use crate::remote::Api;
use anyhow::Result;
use protocol::session::Role;

#[derive(clap::Args)]
pub struct Links {
    /// The board's owner link
    owner_link: String,
    /// Replace this link. Everyone who came in by the old one is shown out at once
    #[arg(long, value_enum)]
    rotate: Option<Rotated>,
    /// Print the links as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, clap::ValueEnum)]
enum Rotated {
    Edit,
    View,
}

impl Links {
    pub fn run(self) -> Result<()> {
        let rotate = self.rotate.map(|link| match link {
            Rotated::Edit => Role::Edit,
            Rotated::View => Role::View,
        });
        Api::links(&super::parse_link(&self.owner_link)?, rotate)?.print(self.json);
        Ok(())
    }
}
