//! Our side alone: very many connections, too much load, and a long time.

use crate::capacity::describe;
use crate::ink::Board;
use crate::load::{self, WAVE, percentile};
use crate::machine;
use crate::ours::{Ours, block_on};
use crate::plan::{Group, Person, Plan};
use crate::report::{self, Figure, Report};
use crate::server::Server;
use crate::settings::Settings;
use anyhow::{Context, Result, ensure};
use protocol::session::Link;
use quadboard::remote::Session;
use serde_json::json;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

pub fn connections(settings: &Settings) -> Result<Vec<Report>> {
    let (count, board) = (settings.size(10_000, 40), Board { strokes: 200 });
    let mut ours = Ours::start(settings);
    ours.fill(board)?;
    ours.arrive_holding(board.screen(0))?;
    let person = |_| Person { screen: board.screen(0), writer: None, is_probe: false };
    let people: Vec<_> = (0..count).map(person).collect();

    let idle_mb = machine::resident_mb(ours.pid())?;
    let sockets = load::seat(&ours, &people, WAVE)?;
    let full_mb = machine::resident_mb(ours.pid())?;
    ensure!(ours.relay.status().browsers == count, "the relay lost some of its connections");

    ours.relay.restart();
    drop(sockets);
    let started = Instant::now();
    let _sockets = load::seat(&ours, &people, count)?;
    let seconds = started.elapsed().as_secs_f64();
    ensure!(ours.relay.status().browsers == count, "not everyone got back in");

    let each = (full_mb - idle_mb) * 1e3 / count as f64;
    let detail = json!({
        "connections": count,
        "idle_mb": idle_mb,
        "full_mb": full_mb,
        "peak_mb_reconnecting": machine::peak_mb(ours.pid())?,
    });
    let figures = vec![
        Figure::under(each, 30.0, &format!("kB for each of {count} connections")),
        Figure::under(seconds, 10.0, "s until all are back after a restart"),
    ];
    Ok(vec![Report { name: "connections", figures, detail }])
}

/// Twice the crowd that the relay was found to hold.
pub fn overload(settings: &Settings) -> Result<Vec<Report>> {
    let held = report::earlier("crowd")["ours"].as_f64().filter(|&held| held > 0.0);
    let writers = Some(settings.size(2 * held.unwrap_or(0.0) as usize, 20)).filter(|&n| n > 0);
    let writers = writers.context("run crowd first, or give the number of people in AT")?;
    let mut plan = Plan::new(&[Group { writers, viewers: 0 }], 30, settings).patient();
    plan.end *= if settings.smoke { 1 } else { 3 };

    let outcome = load::run(&Ours::start(settings), &plan)?;
    eprintln!("overload {writers}: {}", describe(&outcome));
    ensure!(outcome.strokes_lost == 0, "{} strokes were lost", outcome.strokes_lost);
    let unit = format!("MB at most, with {writers} drawing and every stroke stored");
    let figures = vec![Figure::under(outcome.server_peak_mb, 512.0, &unit)];
    let detail = json!({ "outcome": outcome, "strokes": plan.strokes_finished(), "resident_mb": outcome.resident_mb });
    Ok(vec![Report { name: "overload", figures, detail }])
}

/// A campus at work, with visitors coming and going.
pub fn soak(settings: &Settings) -> Result<Vec<Report>> {
    let groups = vec![Group { writers: 1, viewers: 9 }; settings.size(1000, 20).div_ceil(10)];
    let mut plan = Plan::new(&groups, 30, settings).patient();
    plan.end = plan.warm_up + Duration::from_secs_f64(settings.soak_seconds);
    let (ours, over) = (Ours::start(settings), AtomicBool::new(false));
    let link = ours.link.clone();

    let (outcome, visits) = std::thread::scope(|scope| {
        let visitors = scope.spawn(|| block_on(visit_until(&link, &plan, &over)));
        let outcome = load::run(&ours, &plan);
        over.store(true, Ordering::Relaxed);
        anyhow::Ok((outcome?, visitors.join().expect("the visitors don't panic")?))
    })?;
    eprintln!("soak: {}", describe(&outcome));
    ensure!(outcome.is_whole(), "ink went missing: {}", json!(outcome));

    let samples = &outcome.resident_mb;
    let quarter = |n: usize| {
        let from = samples.len() * n / 4;
        percentile(&mut samples[from..][..(samples.len() / 4).max(1)].to_vec(), 0.5)
    };
    let (early, late) = (quarter(1), quarter(3));
    let unit =
        format!("MB in the last quarter of {} s; the peer is the second", settings.soak_seconds);
    let figures = vec![Figure::new(late, early, &unit, "within 10%", late <= 1.1 * early)];
    let every_10_s: Vec<_> = samples.iter().step_by(10).collect();
    let detail =
        json!({ "outcome": outcome, "visits": visits, "resident_mb_each_10_s": every_10_s });
    Ok(vec![Report { name: "soak", figures, detail }])
}

async fn visit_until(link: &Link, plan: &Plan, over: &AtomicBool) -> Result<usize> {
    let mut visits = 0;
    while !over.load(Ordering::Relaxed) {
        let mut visitor = Session::open(link, "Visitor").await?;
        visitor.client.look_at(plan.screen_of(visits % plan.writers.len()));
        visitor.loaded().await?;
        visitor.run_for(Duration::from_millis(100)).await?;
        visits += 1;
    }
    Ok(visits)
}
