//! A peer's side. Whatever needs its own libraries is done by ../peers/main.js.

use crate::ink::{POINTS_PER_STROKE, POINTS_PER_TICK};
use crate::machine::ON_SERVER_CORE;
use crate::plan::Plan;
use crate::process::Process;
use crate::server::{Opening, Pen, Recording, Server, Sighting, Welcome};
use crate::side::System;
use crate::socket::{Address, frame};
use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use protocol::region::Bounds;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;
use tests::tls::Certificate;
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/bench/peers");

pub struct Peer {
    system: System,
    process: Process,
    address: Address,
    greeting: Vec<u8>,
}

fn node<T: DeserializeOwned>(system: System, task: &str, input: Value) -> Result<(T, Process)> {
    let (node, main) = (format!("{FOLDER}/node.sh"), format!("{FOLDER}/main.js"));
    let mut words = if task == "serve" { ON_SERVER_CORE.to_vec() } else { Vec::new() };
    words.extend([&node, "--expose-gc", "--max-old-space-size=8192", &main, system.name(), task]);
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).env("NODE_ENV", "production");
    Process::ask(&mut command, &input)
        .with_context(|| format!("{} failed to {task}", system.name()))
}

fn framed(system: System, base64: &str) -> Result<Vec<u8>> {
    let kind = if system == System::Tldraw { Data::Text } else { Data::Binary };
    Ok(frame(OpCode::Data(kind), &BASE64_STANDARD.decode(base64)?))
}

impl Peer {
    /// `file` holds the strokes that its board starts with, as 32-bit floats.
    pub fn start(system: System, file: Option<&Path>, tls: Option<&Certificate>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Serving {
            port: u16,
            greeting: String,
        }
        let files = tls.map(|tls| json!({ "chain": tls.chain, "key": tls.key }));
        let input = json!({ "file": file, "pointsEach": POINTS_PER_STROKE, "tls": files });
        let (Serving { port, greeting }, process) = node(system, "serve", input)?;
        let address = Address::new(port, "/board", tls)?;
        Ok(Self { system, process, address, greeting: framed(system, &greeting)? })
    }
}

impl Server for Peer {
    fn pid(&self) -> u32 {
        self.process.id()
    }

    fn address(&self) -> Address {
        self.address.clone()
    }

    fn greeting(&self, _: usize, _: Bounds) -> (Vec<u8>, Welcome) {
        const YJS_SYNC_STEP_2: &[u8] = &[0, 1];
        let start =
            if self.system == System::Yjs { YJS_SYNC_STEP_2 } else { br#"{"type":"connect""# };
        (self.greeting.clone(), Box::new(|message| Ok(message.starts_with(start))))
    }

    fn pens<'a>(&self, plan: &'a Plan) -> Result<Vec<Pen<'a>>> {
        let strokes = |writer| {
            (0..plan.strokes_begun(writer)).map(|n| plan.stroke(writer, n).concat()).collect()
        };
        let writers: Vec<Vec<_>> = (0..plan.writers.len()).map(strokes).collect();
        let input = json!({ "writers": writers, "pointsPerTick": POINTS_PER_TICK });
        let scripts: Vec<Vec<String>> = node(self.system, "write", input)?.0;
        let pen = |script: Vec<String>| -> Result<Pen> {
            let frames = script.iter().map(|message| framed(self.system, message));
            let mut frames = frames.collect::<Result<Vec<_>>>()?;
            Ok(Box::new(move |tick| std::mem::take(&mut frames[tick])))
        };
        scripts.into_iter().map(pen).collect()
    }

    fn read(&self, _: &Plan, recordings: &[Recording]) -> Result<Vec<Vec<Sighting>>> {
        let encoded = |recording: &Recording| -> Value {
            recording.iter().map(|(_, message)| BASE64_STANDARD.encode(message)).collect()
        };
        Ok(node(self.system, "read", recordings.iter().map(encoded).collect())?.0)
    }

    fn open(&self, screen: Bounds) -> Result<Opening> {
        let screen = [screen.left(), screen.top(), screen.right(), screen.bottom()];
        Ok(node(self.system, "open", json!({ "port": self.address.port, "screen": screen }))?.0)
    }
}
