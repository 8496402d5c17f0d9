//! Copies an area of a board as it stood at one moment, without holding the store still for long.
//!
//! A snapshot keeps the write-ahead log from being reused, so each lasts only a moment. A pass over
//! a large board takes many, and an object may move between them. So the next pass reads whatever
//! has another digest, until a pass fits in one snapshot or finds nothing changed.

use super::sorted::Gathered;
use crate::storage::Reader;
use anyhow::Result;
use hub::Store;
use protocol::board::BoardId;
use protocol::region::{Bounds, Region};
use std::collections::HashMap;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

const SNAPSHOT_TIME: Duration = Duration::from_millis(400);
/// A subtree with more is read a cell at a time.
const MOST_BYTES_AT_ONCE: u64 = 512 * 1024;
const MAX_PASSES: usize = 4;

pub struct Gathering<'a> {
    pub board: BoardId,
    pub area: Bounds,
    pub into: &'a mut Gathered,
    pub is_abandoned: &'a dyn Fn() -> bool,
}

impl Gathering<'_> {
    /// Says whether the copy is of one moment, which it isn't if the board never slowed down.
    pub fn run(&mut self, reader: &Reader) -> Result<bool> {
        let mut copied = HashMap::new();
        for _ in 0..MAX_PASSES {
            let earlier = std::mem::take(&mut copied);
            let (mut left, mut snapshots): (Vec<_>, _) = (Region::around(self.area).collect(), 0);
            let before = self.digest(reader)?;
            while !left.is_empty() {
                anyhow::ensure!(
                    !(self.is_abandoned)(),
                    "nobody is waiting for the export any more"
                );
                snapshots += 1;
                reader
                    .snapshot(|reader| self.copy_some(reader, &mut left, &earlier, &mut copied))?;
            }
            if snapshots <= 1 || self.digest(reader)? == before {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn digest(&self, reader: &Reader) -> Result<u64> {
        Region::around(self.area).try_fold(0u64, |sum, region| {
            let summary = reader.summary(self.board, region.cell)?.of_region(region);
            Ok(sum.wrapping_add(summary.digest))
        })
    }

    /// `earlier` and `copied` have the digest of each region that a pass has copied.
    fn copy_some(
        &mut self,
        reader: &Reader,
        left: &mut Vec<Region>,
        earlier: &HashMap<Region, u64>,
        copied: &mut HashMap<Region, u64>,
    ) -> Result<()> {
        let started = Instant::now();
        while let Some(region) = left.pop() {
            let summary = reader.summary(self.board, region.cell)?.of_region(region);
            if region.deep && summary.bytes > MOST_BYTES_AT_ONCE {
                left.extend(region.cell.children().map(|cell| Region { cell, deep: true }));
                left.push(Region { deep: false, ..region });
                continue;
            }
            if earlier.get(&region) != Some(&summary.digest) {
                self.copy(reader, region)?;
            }
            copied.insert(region, summary.digest);
            if started.elapsed() > SNAPSHOT_TIME {
                break;
            }
        }
        Ok(())
    }

    fn copy(&mut self, reader: &Reader, region: Region) -> Result<()> {
        self.into.forget(region)?;
        let mut result = Ok(());
        reader.scan(self.board, region, &mut |object| {
            if object.bounds().is_some_and(|own| own.intersects(self.area)) {
                result = self.into.add(object);
            }
            if result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        result
    }
}
