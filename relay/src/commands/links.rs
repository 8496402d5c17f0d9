use crate::http::BoardKeys;
use crate::random;
use crate::remote::Api;
use anyhow::Result;
use protocol::board::Key;
use protocol::session::{Link, Role};
use std::io::IsTerminal;

#[derive(clap::Args)]
pub struct Links {
    /// The board's owner link, or @FILE or - to read it
    owner_link: String,
    /// Replace this link, and end the weaker ones that its holders could read. Everyone who came
    /// in by one of them is shown out at once
    #[arg(long, value_enum)]
    rotate: Option<Rotated>,
    /// Print the links as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Rotated {
    /// All three links
    Owner,
    /// The edit link, and the view link that editors could pass on
    Edit,
    /// Every view link
    View,
}

impl Links {
    pub fn run(self) -> Result<()> {
        let owner = super::parse_link(&self.owner_link)?;
        let Some(rotated) = self.rotate else {
            Api::links(&owner, None)?.print(self.json);
            return Ok(());
        };
        let before: BoardKeys = Api::of_board(&owner).get_json("links")?;
        eprintln!(
            "Replacing {}.",
            match rotated {
                Rotated::Owner => "the owner link, and with it the edit and view links",
                Rotated::Edit =>
                    "the edit link, and ending the view link that editors could pass on",
                Rotated::View => "every view link",
            }
        );
        let links = match rotated {
            Rotated::Owner => {
                let successor = Key(random::bytes());
                // Someone at a terminal may press Ctrl-C. A log is no place for a key.
                if std::io::stderr().is_terminal() {
                    let link = Link::new(&owner.base, owner.board, successor);
                    eprintln!("If this is interrupted, the owner link may already be {link}");
                }
                Api::replace_owner(&owner, successor)?
            }
            Rotated::Edit => Api::links(&owner, Some(Role::Edit))?,
            Rotated::View => Api::links(&owner, Some(Role::View))?,
        };
        links.print(self.json);
        let keeps_view = before.view == Some(links.view.key.to_string());
        eprintln!(
            "{}",
            match rotated {
                Rotated::Owner =>
                    "All three links are new. Save the owner link in place of the old.",
                Rotated::Edit if keeps_view => "The edit link is new. Your view link still works.",
                Rotated::Edit => "The edit and view links are both new.",
                Rotated::View => "The view link is new.",
            }
        );
        let status = Api::new(&owner.base).get_json::<crate::status::Status>("api/status");
        if let Some(cause) = status.ok().and_then(|status| status.trouble) {
            eprintln!(
                "This holds only while the relay runs, until it can be saved, so keep the old owner \
                 link too. {cause}"
            );
        }
        Ok(())
    }
}
