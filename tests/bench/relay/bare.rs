//! The side that shows the machine's limit: `bare_loop`, given the bytes that our relay would send.

use crate::bare_loop::{ROLE, Setup};
use crate::machine::ON_SERVER_CORE;
use crate::ours::{self, messages};
use crate::plan::Plan;
use crate::process::Process;
use crate::server::{Opening, Pen, Recording, Server, Sighting, Welcome};
use crate::settings::Settings;
use crate::socket::{Address, BINARY, frame};
use anyhow::{Context, Result, bail, ensure};
use protocol::board::{BoardId, Key};
use protocol::region::Bounds;
use protocol::session::{Link, Seat, ToClient, ToRelay};
use protocol::wire;
use serde_json::json;
use std::process::Command;
use tests::tls::Certificate;

pub struct Bare {
    process: Process,
    address: Address,
}

impl Bare {
    pub fn start(plan: &Plan, tls: Option<&Certificate>, settings: &Settings) -> Result<Self> {
        ensure!(plan.writers == [0], "the bare loop serves one writer");
        let program = std::env::current_exe()?.display().to_string();
        let prefix = if settings.smoke { &[][..] } else { &ON_SERVER_CORE };
        let words = [prefix, &[&program, ROLE]].concat();
        let files = tls.map(|tls| (tls.chain.clone(), tls.key.clone()));
        let setup = json!(Setup { people: plan.people.len(), tls: files });
        let (port, process) = Process::ask(Command::new(words[0]).args(&words[1..]), &setup)
            .context("the bare loop didn't start")?;
        Ok(Self { process, address: Address::new(port, "/", tls)? })
    }
}

/// What our relay makes of a writer's messages for a viewer.
fn passed_on(sent: &[u8]) -> Vec<u8> {
    let mut passed = Vec::new();
    for (message, _) in messages(sent) {
        let message = match message {
            ToRelay::Live { update, .. } => ToClient::Live { seat: Seat(0), update },
            ToRelay::Edit { objects, .. } => ToClient::Objects { objects },
            _ => continue,
        };
        wire::append(&mut passed, &message);
    }
    passed
}

impl Server for Bare {
    fn pid(&self) -> u32 {
        self.process.id()
    }

    fn address(&self) -> Address {
        self.address.clone()
    }

    fn greeting(&self, _: usize, _: Bounds) -> (Vec<u8>, Welcome) {
        (Vec::new(), Box::new(|_| Ok(true)))
    }

    fn pens<'a>(&self, plan: &'a Plan) -> Result<Vec<Pen<'a>>> {
        let link = Link::new("", BoardId(Default::default()), Key(Default::default()));
        let mut write = ours::writing(&link, plan, 0);
        Ok(vec![Box::new(move |tick| frame(BINARY, &passed_on(&write(tick))))])
    }

    fn read(&self, plan: &Plan, recordings: &[Recording]) -> Result<Vec<Vec<Sighting>>> {
        ours::sightings(plan, recordings)
    }

    fn open(&self, _: Bounds) -> Result<Opening> {
        bail!("the bare loop has no board")
    }
}
