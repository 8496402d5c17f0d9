//! A bot: a client like any page, which writes and draws at a person's pace, and then wipes its easel.

use super::campus::EDGE;
use super::figures;
use super::mark::Mark;
use super::sheet::Sheet;
use super::subjects::SUBJECTS;
use crate::remote::Session;
use anyhow::Result;
use drawing::geometry::bounds_of;
use kurbo::{Point, Rect, Vec2};
use protocol::board::style::{Corners, StrokeColor, StrokeWidth};
use protocol::board::{Change, Kind, Locked, ObjectId};
use protocol::session::{InkStyle, Link};
use std::time::Duration;

const TICK: Duration = Duration::from_millis(33);
const POINTS_PER_TICK: usize = 2;
const ADMIRING: Duration = Duration::from_secs(4);

/// Draws until the relay refuses it.
pub async fn run(link: Link, number: usize, easel: Rect, department: Option<&str>) -> Result<()> {
    let mut session = Session::open(&link, &format!("Bot {number}")).await?;
    session.client.look_at(bounds_of(easel.inset(120.0)));
    let mut stand = Sheet::new((number << 20) as u64);
    stand.add(Kind::Rectangle, easel.inset(8.0), |edge| {
        edge.set(&StrokeColor(EDGE)).set(&StrokeWidth(1.5)).set(&Corners::Round).set(&Locked)
    });
    if let Some(name) = department {
        let words = format!("in the {} department", name.to_lowercase());
        stand.write_centred(&words, Point::new(easel.center().x, easel.y0 - 30.0), 12.0, EDGE);
    }
    session.client.commit(stand.into_changes())?;
    for round in 0.. {
        let mut drawn = Vec::new();
        for mark in piece(easel, department, (number << 20) + round) {
            drawn.push(draw(&mut session, &mark).await?);
        }
        session.run_for(ADMIRING).await?;
        session.client.commit(drawn.into_iter().map(Change::delete).collect())?;
        session.client.forget_history();
        session.saved().await?;
    }
    Ok(())
}

fn piece(easel: Rect, department: Option<&str>, seed: usize) -> Vec<Mark> {
    let mut sheet = Sheet::new(seed as u64);
    let any = &SUBJECTS[sheet.rng.usize(..SUBJECTS.len())];
    let subject = SUBJECTS.iter().find(|it| Some(it.name) == department).unwrap_or(any);
    if sheet.rng.bool() {
        let fact = subject.facts[sheet.rng.usize(..subject.facts.len())];
        sheet.write_wrapped(
            fact,
            easel.origin() + Vec2::new(8.0, 30.0),
            easel.width() - 16.0,
            11.0,
        );
        sheet.marks.iter_mut().for_each(|mark| mark.color = subject.color);
    } else {
        let figure = figures::ALL[sheet.rng.usize(..figures::ALL.len())];
        sheet.figure(figure, easel.center(), easel.height() / 2.0, subject.color, 3);
        sheet.marks.iter_mut().for_each(|mark| mark.width *= 1.6);
    }
    sheet.marks
}

async fn draw(session: &mut Session, mark: &Mark) -> Result<ObjectId> {
    let id = session.client.new_id();
    let style = InkStyle { color: mark.color, width: mark.width, ..InkStyle::default() };
    for points in mark.points.chunks(POINTS_PER_TICK) {
        session.client.ink(id, style, points);
        session.client.point_at(points[points.len() - 1].x, points[points.len() - 1].y);
        session.run_for(TICK).await?;
    }
    session.client.end_ink(false);
    session.client.commit(vec![mark.to_change(id)])?;
    session.run_for(2 * TICK).await?;
    Ok(id)
}
