//! A fault for each check to catch. `cargo test` runs these after the workloads.

use crate::bracket::Bracket;
use crate::capacity::{holds, times};
use crate::ink::Board;
use crate::load::{self, Outcome};
use crate::open::open_checked;
use crate::ours::Ours;
use crate::plan::{Group, Plan};
use crate::report::{Figure, Report, Runs};
use crate::server::{Opening, Pen, Recording, Server, Sighting, Welcome};
use crate::settings::Settings;
use crate::socket::Address;
use anyhow::Result;
use protocol::region::Bounds;
use serde_json::json;
use std::time::Duration;
use tests::people::screen_at;

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    /// This person is sent no ink.
    Starve(usize),
    LoseLiveInk,
    LoseFinishedStrokes,
    MovePoint,
    SlowGenerator,
}

/// Our side, with a fault.
struct Faulty(Ours, Fault);

impl Server for Faulty {
    fn pid(&self) -> u32 {
        self.0.pid()
    }

    fn address(&self) -> Address {
        self.0.address()
    }

    fn greeting(&self, person: usize, screen: Bounds) -> (Vec<u8>, Welcome) {
        let is_starved = self.1 == Fault::Starve(person);
        self.0.greeting(person, if is_starved { screen_at(500_000, 500_000) } else { screen })
    }

    fn pens<'a>(&self, plan: &'a Plan) -> Result<Vec<Pen<'a>>> {
        let mut pens = self.0.pens(plan)?;
        if self.1 == Fault::SlowGenerator {
            let mut pen = pens.remove(0);
            let slow = move |tick| {
                std::thread::sleep(Duration::from_millis(if tick == 0 { 200 } else { 0 }));
                pen(tick)
            };
            pens.insert(0, Box::new(slow));
        }
        Ok(pens)
    }

    fn read(&self, plan: &Plan, recordings: &[Recording]) -> Result<Vec<Vec<Sighting>>> {
        let mut all = self.0.read(plan, recordings)?;
        match self.1 {
            Fault::LoseLiveInk => all[0].retain(|it| it.finished),
            Fault::LoseFinishedStrokes => all[0].retain(|it| !it.finished),
            Fault::MovePoint => all[0][0].points[0][0] += 0.25,
            Fault::Starve(_) | Fault::SlowGenerator => {}
        }
        Ok(all)
    }

    fn open(&self, screen: Bounds) -> Result<Opening> {
        let mut opening = self.0.open(screen)?;
        if self.1 == Fault::MovePoint {
            opening.strokes[0][0] += 0.25;
        }
        Ok(opening)
    }
}

pub fn run() -> Result<()> {
    steps()?;
    figures();
    searches();
    Ok(())
}

fn steps() -> Result<()> {
    let settings = Settings::smoke();
    let crowd = Plan::new(&[Group { writers: 20, viewers: 0 }], 30, &settings);
    let step = |fault| load::run(&Faulty(Ours::start(&settings), fault), &crowd);

    let unwatched = crowd.people.iter().position(|person| !person.is_probe);
    let outcome = step(Fault::Starve(unwatched.expect("there are fewer probes than people")))?;
    assert!(outcome.people_short == 1 && !outcome.is_whole(), "{}", json!(outcome));
    let outcome = step(Fault::LoseLiveInk)?;
    assert!(outcome.points_missing > 0 && !outcome.is_whole(), "{}", json!(outcome));
    let outcome = step(Fault::LoseFinishedStrokes)?;
    assert!(outcome.strokes_missing > 0 && !outcome.is_whole(), "{}", json!(outcome));
    assert!(step(Fault::MovePoint).is_err_and(|error| error.to_string().contains("changed")));

    let outcome = Outcome { p99_ms: 1.0, ..step(Fault::SlowGenerator)? };
    assert!(outcome.is_whole() && !holds(&outcome), "{}", json!(outcome));
    assert!(holds(&Outcome { generator_late_p99_ms: 1.0, ..outcome }));

    let (server, board) = (Faulty(Ours::start(&settings), Fault::MovePoint), Board { strokes: 20 });
    server.0.fill(board)?;
    assert!(open_checked(&server.0, board).is_ok() && open_checked(&server, board).is_err());
    Ok(())
}

fn figures() {
    let is_met = |ours, peer| json!(times(ours, peer, 5.0, "", ""))["met"] == true;
    assert!(is_met(50.0, 10.0) && !is_met(49.0, 10.0));
    assert!(!is_met(50.0, 0.0) && !is_met(50.0, f64::NAN), "a peer that didn't run was beaten");

    let mut runs = Runs::default();
    for ours in [12.0, 3.0, 11.0] {
        let (figures, detail) =
            (vec![Figure::under(ours, 10.0, "")], json!({ "a": { "b": ours } }));
        runs.add(Report { name: "planted", figures, detail });
    }
    let summary = runs.summary();
    assert_eq!((&summary["ours"], &summary["met"]), (&json!(11.0), &json!(false)));
    assert_eq!(summary["spread"], json!({ "ours": [3.0, 12.0], "peer": [10.0, 10.0] }));
    assert_eq!(summary["detail"], json!({ "a": { "b": 11.0, "b_spread": [3.0, 12.0] } }));
}

fn searches() {
    for (limit, grain) in [(0, 2), (3, 2), (27, 2), (135, 10), (4321, 10), (99_999, 10)] {
        for from in [0, limit.min(9000) / 3, limit.min(9000), 9000] {
            let (mut bracket, mut steps) = (Bracket::new(from, grain), 0);
            while let Some(size) = bracket.next {
                bracket.record(size, size <= limit);
                steps += 1;
                assert!(steps < 40, "the search for {limit} from {from} doesn't end");
            }
            let (held, limit) = (bracket.held, limit.min(19_000));
            assert!(held <= limit && limit <= (held + grain).max(held * 11 / 10), "{held} {limit}");
            assert!(from != limit || steps <= 2, "{steps} steps from the answer, {limit}");
        }
    }
}
