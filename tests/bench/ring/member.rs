//! Our client. It speaks the protocol in `cluster`, and does what `corosync_client.c` does.

use anyhow::{Result, bail};
use backbone::{Backbone, Config, DEFAULT_PORT, Event, Events, Key, Order, wait};
use std::fmt::Write;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

const GROUP: &str = "bench";
const END: u64 = u64::MAX;
const FNV_PRIME: u32 = 16_777_619;

pub fn run(arguments: &[String]) -> Result<()> {
    let [hosts, ip, key] = arguments else { bail!("usage: member HOSTS IP KEY_FILE") };
    let mut config = Config::new(Key::load(key)?, ip);
    config.address = Some(std::net::SocketAddr::new(ip.parse()?, DEFAULT_PORT));
    let (backbone, events) = Backbone::start(config)?;
    backbone.join(GROUP)?;
    let (epoch, hosts, (starts, started)) = (Instant::now(), hosts.parse()?, channel());
    let receiver = backbone.clone();
    std::thread::spawn(move || receive(&receiver, events, hosts, epoch, &started));

    for line in std::io::stdin().lines() {
        let numbers: Vec<u64> = line?.split(' ').map(str::parse).collect::<Result<_, _>>()?;
        let [milliseconds, bytes, rate] = numbers[..] else { bail!("a command has three numbers") };
        let send = |serial: u64, stamp: u64| {
            let mut payload = vec![0; bytes as usize];
            payload[..16]
                .copy_from_slice([serial.to_le_bytes(), stamp.to_le_bytes()].as_flattened());
            wait(backbone.send(GROUP, payload, Order::Agreed))
        };
        let (start, mut serial) = (Instant::now(), 0);
        starts.send(start)?;
        while start.elapsed() < Duration::from_millis(milliseconds) {
            let mut stamp = 0;
            if let Some(longest_gap) = 2_000_000u64.checked_div(rate) {
                std::thread::sleep(Duration::from_micros(fastrand::u64(..longest_gap)));
                stamp = epoch.elapsed().as_micros() as u64;
            }
            send(serial, stamp)?;
            serial += 1;
        }
        send(END, serial)?;
    }
    Ok(())
}

#[derive(Default)]
struct Tally {
    sent: u64,
    delivered: u64,
    hash: u32,
    ends: usize,
    losses: usize,
    latencies: String,
}

fn receive(
    me: &Backbone,
    mut events: Events,
    hosts: usize,
    epoch: Instant,
    starts: &Receiver<Instant>,
) {
    let (mut tally, mut members, mut ready) = (Tally::default(), 0, false);
    while let Some(event) = wait(events.recv()) {
        match event {
            Event::Group(view) => {
                members = view.members.len();
                tally.losses += if ready { view.left.len() } else { 0 };
                if members == hosts && !std::mem::replace(&mut ready, true) {
                    println!("ready");
                }
            }
            Event::Message(message) => {
                let number = |at: usize| {
                    u64::from_le_bytes(std::array::from_fn(|i| message.payload[at + i]))
                };
                let (serial, stamp, mine) = (number(0), number(8), message.sender == me.id());
                if serial == END {
                    tally.ends += 1;
                    tally.sent += if mine { stamp } else { 0 };
                } else {
                    tally.delivered += 1;
                    for part in [message.sender.0, serial] {
                        tally.hash = (tally.hash ^ part as u32).wrapping_mul(FNV_PRIME);
                    }
                    if mine && stamp != 0 {
                        _ = write!(
                            tally.latencies,
                            " {}",
                            epoch.elapsed().as_micros() as u64 - stamp
                        );
                    }
                }
            }
            _ => {}
        }
        if tally.ends > 0 && tally.ends >= members {
            let Tally { sent, delivered, hash, losses, latencies, .. } = std::mem::take(&mut tally);
            let Ok(start) = starts.recv() else { return };
            println!(
                "{sent} {delivered} {hash} {} {losses}{latencies}",
                start.elapsed().as_secs_f64()
            );
        }
    }
}
