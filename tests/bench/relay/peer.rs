//! A peer's side. Whatever needs its own libraries is done by ../peers/main.js.

use crate::ink::{POINTS_PER_STROKE, POINTS_PER_TICK};
use crate::machine::ON_SERVER_CORE;
use crate::plan::Plan;
use crate::server::{Opening, Pen, Recording, Server, Side, Sighting, Welcome};
use crate::socket::frame;
use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use protocol::region::Bounds;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use tokio_tungstenite::tungstenite::protocol::frame::coding::{Data, OpCode};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/bench/peers");

pub struct Peer {
    side: Side,
    process: Process,
    port: u16,
    greeting: Vec<u8>,
}

struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn node<T: DeserializeOwned>(side: Side, task: &str, input: Value) -> Result<(T, Process)> {
    let (node, main) = (format!("{FOLDER}/node.sh"), format!("{FOLDER}/main.js"));
    let mut words = if task == "serve" { ON_SERVER_CORE.to_vec() } else { Vec::new() };
    words.extend([&node, "--expose-gc", "--max-old-space-size=8192", &main, side.name(), task]);
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).env("NODE_ENV", "production");
    let mut process = Process(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
    process.0.stdin.take().expect("it is piped").write_all(&serde_json::to_vec(&input)?)?;
    let mut line = String::new();
    BufReader::new(process.0.stdout.as_mut().expect("it is piped")).read_line(&mut line)?;
    let output = serde_json::from_str(&line);
    Ok((output.with_context(|| format!("{} failed to {task}", side.name()))?, process))
}

fn framed(side: Side, base64: &str) -> Result<Vec<u8>> {
    let kind = if side == Side::Tldraw { Data::Text } else { Data::Binary };
    Ok(frame(OpCode::Data(kind), &BASE64_STANDARD.decode(base64)?))
}

impl Peer {
    /// `file` holds the strokes that its board starts with, as 32-bit floats.
    pub fn start(side: Side, file: Option<&Path>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Serving {
            port: u16,
            greeting: String,
        }
        let input = json!({ "file": file, "pointsEach": POINTS_PER_STROKE });
        let (Serving { port, greeting }, process) = node(side, "serve", input)?;
        Ok(Self { side, process, port, greeting: framed(side, &greeting)? })
    }
}

impl Server for Peer {
    fn pid(&self) -> u32 {
        self.process.0.id()
    }

    fn address(&self) -> (SocketAddr, &'static str) {
        ((Ipv4Addr::LOCALHOST, self.port).into(), "/board")
    }

    fn greeting(&self, _: usize, _: Bounds) -> (Vec<u8>, Welcome) {
        const YJS_SYNC_STEP_2: &[u8] = &[0, 1];
        let start = if self.side == Side::Yjs { YJS_SYNC_STEP_2 } else { br#"{"type":"connect""# };
        (self.greeting.clone(), Box::new(|message| Ok(message.starts_with(start))))
    }

    fn pens<'a>(&self, plan: &'a Plan) -> Result<Vec<Pen<'a>>> {
        let strokes = |writer| {
            (0..plan.strokes_begun(writer)).map(|n| plan.stroke(writer, n).concat()).collect()
        };
        let writers: Vec<Vec<_>> = (0..plan.writers.len()).map(strokes).collect();
        let input = json!({ "writers": writers, "pointsPerTick": POINTS_PER_TICK });
        let scripts: Vec<Vec<String>> = node(self.side, "write", input)?.0;
        let pen = |script: Vec<String>| -> Result<Pen> {
            let frames = script.iter().map(|message| framed(self.side, message));
            let mut frames = frames.collect::<Result<Vec<_>>>()?;
            Ok(Box::new(move |tick| std::mem::take(&mut frames[tick])))
        };
        scripts.into_iter().map(pen).collect()
    }

    fn read(&self, _: &Plan, recordings: &[Recording]) -> Result<Vec<Vec<Sighting>>> {
        let encoded = |recording: &Recording| -> Value {
            recording.iter().map(|(_, message)| BASE64_STANDARD.encode(message)).collect()
        };
        Ok(node(self.side, "read", recordings.iter().map(encoded).collect())?.0)
    }

    fn open(&self, screen: Bounds) -> Result<Opening> {
        let screen = [screen.left(), screen.top(), screen.right(), screen.bottom()];
        Ok(node(self.side, "open", json!({ "port": self.port, "screen": screen }))?.0)
    }
}
