//! Draws one tile, from the bottom up.
//!
//! A region with few objects is painted from them. A fuller one is its own objects under its four
//! children's parts, so an edit costs one small repaint and a few copies for each level above it.
//! No snapshot is held while painting: each picture has the digest of just what was read for it.

use super::cache::{self, Basis, Cache, Slot};
use crate::clock::now;
use crate::painter;
use crate::pdf;
use crate::storage::Reader;
use anyhow::Result;
use drawing::render::overview::{self, Rendition};
use drawing::render::{Canvas, Images};
use hub::{Store, Summary};
use protocol::board::{BoardId, Millis, Object};
use protocol::region::{Cell, Region};
use std::io;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

/// Up to this many objects, painting them is about as quick as joining four parts.
const MOST_PAINTED_AT_ONCE: u64 = 2500;

/// Of a cell with more than this, only the topmost objects are painted. They hide the rest.
const MOST_BYTES_HELD: usize = 24 << 20;

/// After this long, drawing stops at the next stored part, and other tiles get a turn.
const TURN: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub struct Job {
    pub board: BoardId,
    pub region: Region,
    /// Edits after this may be left out, or a busy board's tile would never be finished.
    pub since: Millis,
}

/// Works on a tile for one turn. Returns whether it is now stored.
pub fn take_turn(job: Job, reader: &Reader, cache: &Cache) -> Result<bool> {
    let (epoch, time, started) = (cache.epoch(), now(), Instant::now());
    let mut turn = Turn { job, reader, cache, epoch, time, started, has_progressed: false };
    let slot = Slot::Tile(job.region);
    if turn.usable(slot, job.region)?.is_some() {
        return Ok(true);
    }
    let Some((basis, canvas)) = turn.draw(job.region)? else { return Ok(false) };
    cache.put(epoch, job.board, slot, basis, &cache::pack(&Rendition::all_of(&canvas.pixmap)))?;
    let is_a_part = |parent| turn.summary(Region { cell: parent, deep: true }).is_ok_and(is_joined);
    let Region { cell, deep } = job.region;
    let is_stored = || cache.digest(job.board, Slot::Part(cell)) == Some(basis.digest);
    if deep && cell.parent().is_some_and(is_a_part) && !is_stored() {
        turn.store_part(cell, basis, &canvas)?;
    }
    Ok(true)
}

pub fn is_joined(subtree: Summary) -> bool {
    subtree.count > MOST_PAINTED_AT_ONCE
}

struct Turn<'a> {
    job: Job,
    reader: &'a Reader,
    cache: &'a Cache,
    epoch: u64,
    /// From before the turn's first read.
    time: Millis,
    started: Instant,
    has_progressed: bool,
}

impl Turn<'_> {
    fn summary(&self, region: Region) -> Result<Summary> {
        Ok(self.reader.summary(self.job.board, region.cell)?.of_region(region))
    }

    fn usable(&self, slot: Slot, region: Region) -> Result<Option<(Basis, Vec<u8>)>> {
        let digest = self.summary(region)?.digest;
        Ok(self.cache.get(self.job.board, slot).and_then(|(basis, content)| match basis {
            _ if basis.digest == digest => Some((Basis { digest, time: self.time }, content)),
            _ => (self.job.since..=now()).contains(&basis.time).then_some((basis, content)),
        }))
    }

    /// Gives `None` if the turn ran out first.
    fn draw(&mut self, region: Region) -> Result<Option<(Basis, Canvas)>> {
        let mut parts = Vec::new();
        let is_joined = region.deep && is_joined(self.summary(region)?);
        for child in region.cell.children().filter(|_| is_joined) {
            if self.summary(Region { cell: child, deep: true })?.count > 0 {
                let Some(part) = self.part(child)? else { return Ok(None) };
                parts.push((child, part));
            }
        }

        let painted = Region { deep: region.deep && !is_joined, ..region };
        let (digest, mut canvas) = self.paint(painted)?;
        let mut basis = Basis { digest, time: self.time };
        for (child, (of_part, part)) in parts {
            overview::paint_part(&mut canvas, child, &part)?;
            // Digests are sums, so this is the digest of just what the picture shows.
            basis = Basis {
                digest: basis.digest.wrapping_add(of_part.digest),
                time: basis.time.min(of_part.time),
            };
        }
        Ok(Some((basis, canvas)))
    }

    fn part(&mut self, cell: Cell) -> Result<Option<(Basis, Rendition)>> {
        let region = Region { cell, deep: true };
        if let Some((basis, content)) = self.usable(Slot::Part(cell), region)?
            && let Some(part) = cache::unpack(&content, usize::MAX)
        {
            return Ok(Some((basis, part)));
        }
        if self.has_progressed && self.started.elapsed() > TURN {
            return Ok(None);
        }
        let Some((basis, canvas)) = self.draw(region)? else { return Ok(None) };
        Ok(Some((basis, self.store_part(cell, basis, &canvas)?)))
    }

    fn store_part(&mut self, cell: Cell, basis: Basis, canvas: &Canvas) -> Result<Rendition> {
        let part = overview::to_part(&canvas.pixmap);
        let content = cache::pack(std::slice::from_ref(&part));
        self.cache.put(self.epoch, self.job.board, Slot::Part(cell), basis, &content)?;
        self.has_progressed = true;
        Ok(part)
    }

    /// Gives the digest of the region's objects too.
    fn paint(&self, region: Region) -> Result<(u64, Canvas)> {
        let (mut objects, mut held, mut read) = (Vec::new(), 0, Summary::default());
        let weight = |object: &Object| object.as_bytes().len() + 100;
        self.reader.scan(self.job.board, region, &mut |object| {
            read.add(Summary::of(&object));
            held += weight(&object);
            objects.push(object);
            if held > MOST_BYTES_HELD {
                objects.sort_by_cached_key(Object::paint_order);
                held -= objects
                    .drain(..objects.len() / 4 + 1)
                    .map(|lowest| weight(&lowest))
                    .sum::<usize>();
            }
            ControlFlow::Continue(())
        })?;
        objects.sort_by_cached_key(Object::paint_order);

        let fetch = |id| self.reader.blob(self.job.board, id).map_err(io::Error::other);
        let pdfs = pdf::Stored { reader: self.reader, board: self.job.board };
        let (mut canvas, mut images) = (overview::canvas(region.cell), Images::new(&fetch, &pdfs));
        canvas.lay_sheets(&objects)?;
        for object in &objects {
            // One that can't be painted is left out, rather than the whole tile.
            painter::contained(|| canvas.paint_quickly(object, &mut images)).unwrap_or(Ok(()))?;
        }
        Ok((read.digest, canvas))
    }
}
