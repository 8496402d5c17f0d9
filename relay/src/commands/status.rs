use crate::remote::Api;
use anyhow::Result;

#[derive(clap::Args)]
pub struct Status {
    /// The relay's address, such as http://127.0.0.1:8080
    base: String,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
}

impl Status {
    pub fn run(self) -> Result<()> {
        let status = Api::new(&self.base).status()?;
        if self.json {
            println!("{}", serde_json::to_string_pretty(&status)?);
            return Ok(());
        }
        let sound =
            if status.losses.is_empty() { "well" } else { "serving, but some data is lost" };
        let (state, notices) = (status.fault().unwrap_or(sound), status.notices());
        println!("relay     {} ({}, {})", status.name.escape_debug(), status.role, status.version);
        println!("state     {state}");
        println!("browsers  {}, on {} boards", status.browsers, status.boards_open);
        println!("cells     {} watched", status.cells_held);
        for custody in status.custody.iter().filter(|_| status.ring.members.len() > 1) {
            let (leader, holders) = (custody.holders.first().cloned(), custody.holders.join(", "));
            let line = format!(
                "{} led by {}, held by {holders}",
                custody.cells,
                leader.unwrap_or_default()
            );
            println!("          {}", line.escape_debug());
        }
        println!(
            "edits     {} since it started, {} not saved yet",
            status.edits, status.unsaved_edits
        );
        let ring = status.ring;
        if let Some(rotation) = ring.rotation_ms {
            println!("token     goes round in {rotation:.2} ms; {} retransmits", ring.retransmits);
        }
        for member in ring.members {
            let (name, url) =
                (member.name.escape_debug().to_string(), member.public_url.unwrap_or_default());
            println!(
                "member    {name:<16} {:<7} {:<10} {}",
                member.role,
                member.route,
                url.escape_debug()
            );
        }
        notices.iter().for_each(|warning| println!("warning   {warning}"));
        Ok(())
    }
}
