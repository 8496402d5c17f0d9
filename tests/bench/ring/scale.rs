//! Rings of 8, 16 and 32 members, in the protocol's own simulator.
//!
//! A link takes 0.1 ms and computing takes no time, so the times are a floor. Each member sends
//! 100 edits of 200 bytes a second. Traffic is the ring's own, with the datagram, UDP and IP headers.

#[allow(dead_code, reason = "it is shared with the protocol's tests")]
#[path = "../../../protocol/tests/ring/world.rs"]
mod world;

use crate::report::{self, rounded};
use protocol::group::Event;
use protocol::ring::Order;
use serde_json::{Value, json};
use world::{Input, MS, SECOND, Traffic, World};

const HEADERS: u64 = 41 + 8 + 20;
const SECONDS: u32 = 5;

pub fn run() -> anyhow::Result<()> {
    // The simulator is seeded, so another run would give the same figures.
    let runs = [0.0, 0.01].map(|loss| [8, 16, 32].map(|size| simulate(size, loss)));
    runs.iter().flatten().for_each(|run| eprintln!("ring-scale   {run}"));
    let p99 = |run: &Value| run["edit_p99_ms"].as_f64().unwrap_or(f64::MAX);
    report::write(json!({
        "name": "ring-scale", "ours": p99(&runs[0][2]), "peer": p99(&runs[0][0]), "steal": 0,
        "unit": "simulated ms until delivery at the 99th percentile: 32 members, beside 8",
        "target": "under one frame of 16.7 ms", "met": p99(&runs[0][2]) < 16.7,
        "runs": runs.concat(),
    }))
}

fn simulate(size: usize, loss: f64) -> Value {
    let mut world = World::new(1);
    for _ in 0..size {
        let node = world.start();
        world.call(node, |groups, _| groups.join("board")).expect("there is room");
    }
    while !world.is_ring(&world.living()) {
        world.run_for(2 * SECOND, |_, _, _| {});
    }
    world.links.loss = loss;
    world.nodes.iter_mut().for_each(|node| (node.sent, node.received) = Default::default());
    let mut latencies = Vec::new();
    let mut record = |world: &mut World, _, input| {
        if let Input::Event(Event::Message(message)) = input {
            let sent = f64::from_le_bytes(std::array::from_fn(|i| message.payload[i]));
            latencies.push((world.now.as_secs_f64() - sent) * 1000.0);
        }
    };
    let edits = 100 * SECONDS as usize * size;
    for _ in 0..edits {
        let mut edit = [0; 200];
        edit[..8].copy_from_slice(&world.now.as_secs_f64().to_le_bytes());
        let node = world.rng.usize(..size);
        world
            .call(node, |groups, _| groups.send("board", &edit, Order::Agreed))
            .expect("there is room");
        let gap = world.up_to(20 * MS / size as u32);
        world.run_for(gap, &mut record);
    }
    let node = &world.nodes[0];
    let (sent, received, rotation) = (node.sent, node.received, node.groups.statistics().rotation);
    world.run_for(SECOND, &mut record);
    assert_eq!(latencies.len(), edits * size, "every member gets every edit");
    latencies.sort_by(f64::total_cmp);
    let kilobytes = |it: Traffic| (it.bytes + HEADERS * it.packets) / 1000 / u64::from(SECONDS);
    json!({
        "members": size, "loss": loss,
        "rotation_ms": rounded(rotation.as_secs_f64() * 1000.0),
        "edit_p50_ms": rounded(latencies[latencies.len() / 2]),
        "edit_p99_ms": rounded(latencies[latencies.len() * 99 / 100]),
        "sent_kB_per_second": kilobytes(sent),
        "received_kB_per_second": kilobytes(received),
    })
}
