use anyhow::Result;

#[derive(clap::Args)]
pub struct New {
    /// The relay's address, such as http://127.0.0.1:8080
    base: String,
    /// The board's title
    #[arg(long, default_value = "", hide_default_value = true)]
    title: String,
    #[command(flatten)]
    create_key: crate::create_key::CreateKeyFlag,
    /// Print the links as JSON
    #[arg(long)]
    json: bool,
}

impl New {
    pub fn run(self) -> Result<()> {
        self.create_key.api(&self.base)?.new_board(&self.title)?.print(self.json);
        Ok(())
    }
}
