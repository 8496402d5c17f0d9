//! Reads a board's stored PDFs. Every call blocks.
//!
//! A child keeps its file open for a little while, since the next page is usually wanted too. It is
//! never given another. A page that fails isn't tried again at once, so one that never ends can't
//! keep a core busy.

use super::messages::{Copied, Drawn, Request};
use super::worker::{Error, Worker};
use crate::storage::Reader;
use drawing::file::pdfs::{Forms, PdfObject, Pdfs, Pixels};
use drawing::pages::PageId;
use kurbo::Rect;
use protocol::board::{BlobId, BoardId};
use protocol::session::Cause;
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;
use std::collections::VecDeque;
use std::io;
use std::sync::{Condvar, Mutex, MutexGuard, Once};
use std::time::{Duration, Instant};

const MOST_AT_WORK: usize = 3;
const MOST_IDLE: usize = 2;
const IDLE_FOR: Duration = Duration::from_secs(20);

const FAILURE_KEPT_FOR: Duration = Duration::from_secs(300);
const MOST_FAILURES: usize = 1024;
/// With so many of its pages failing, the rest of a file isn't tried either.
const MOST_FAILURES_OF_ONE: usize = 4;

static POOL: Mutex<Pool> =
    Mutex::new(Pool { at_work: 0, idle: VecDeque::new(), failures: VecDeque::new() });
static CHANGED: Condvar = Condvar::new();

/// Both lists have their oldest first.
struct Pool {
    at_work: usize,
    idle: VecDeque<Idle>,
    failures: VecDeque<Failure>,
}

struct Idle {
    file: (BoardId, BlobId),
    worker: Worker,
    since: Instant,
}

struct Failure {
    file: (BoardId, BlobId),
    task: Task,
    cause: Cause,
    at: Instant,
}

#[derive(Clone, Copy, PartialEq)]
enum Task {
    Drawing { page: u32 },
    Copying,
    Inspecting,
}

fn pool() -> MutexGuard<'static, Pool> {
    POOL.lock().expect("a panic ends the process")
}

pub fn forget(board: BoardId) {
    pool().idle.retain(|idle| idle.file.0 != board);
}

fn end_idle_workers() {
    loop {
        drop(CHANGED.wait_while(pool(), |pool| pool.idle.is_empty()));
        std::thread::sleep(IDLE_FOR / 4);
        pool().idle.retain(|idle| idle.since.elapsed() < IDLE_FOR);
    }
}

/// The right to keep a child at work.
struct Place;

impl Place {
    fn take() -> Self {
        let waited = CHANGED.wait_while(pool(), |pool| pool.at_work >= MOST_AT_WORK);
        waited.expect("a panic ends the process").at_work += 1;
        Self
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        pool().at_work -= 1;
        CHANGED.notify_all();
    }
}

impl Pool {
    fn failure(&mut self, file: (BoardId, BlobId), task: Task) -> Option<Cause> {
        self.failures.retain(|failure| failure.at.elapsed() < FAILURE_KEPT_FOR);
        let of_file = || self.failures.iter().filter(|failure| failure.file == file);
        let own = of_file().find(|failure| failure.task == task);
        Some(own.or_else(|| of_file().nth(MOST_FAILURES_OF_ONE - 1))?.cause.clone())
    }

    fn note(&mut self, failure: Failure) {
        self.failures.push_back(failure);
        if self.failures.len() > MOST_FAILURES {
            self.failures.pop_front();
        }
    }

    fn take_idle(&mut self, file: (BoardId, BlobId)) -> Option<Worker> {
        let place = self.idle.iter().position(|idle| idle.file == file)?;
        Some(self.idle.remove(place)?.worker)
    }

    fn keep(&mut self, file: (BoardId, BlobId), worker: Worker) {
        static ENDING: Once = Once::new();
        ENDING.call_once(|| drop(std::thread::Builder::new().spawn(end_idle_workers)));
        self.idle.push_back(Idle { file, worker, since: Instant::now() });
        if self.idle.len() > MOST_IDLE {
            self.idle.pop_front();
        }
    }
}

pub struct Stored<'a> {
    pub reader: &'a Reader,
    pub board: BoardId,
}

impl Stored<'_> {
    /// As [`Pdfs::picture`], but says why there is none.
    pub fn draw(&self, page: PageId, shares: Rect, side: u32) -> Result<Vec<u8>, Error> {
        let request = Request::Picture { page: page.index, shares: edges(shares), side };
        self.ask(page.blob, Task::Drawing { page: page.index }, &request).map(ByteBuf::into_vec)
    }

    fn ask<T: DeserializeOwned>(
        &self,
        blob: BlobId,
        task: Task,
        request: &Request,
    ) -> Result<T, Error> {
        let (file, _place) = ((self.board, blob), Place::take());
        if let Some(cause) = pool().failure(file, task) {
            return Err(Error::Refused(cause));
        }
        let idle = pool().take_idle(file);
        let mut worker = idle.map_or_else(|| self.open(blob), Ok)?;
        let reply = worker.ask(request);
        match &reply {
            Ok(_) | Err(Error::Refused(Cause::NoSuchPage)) => pool().keep(file, worker),
            Err(Error::Refused(cause)) => {
                pool().note(Failure { file, task, cause: cause.clone(), at: Instant::now() });
            }
            Err(Error::Relay(_)) => {}
        }
        reply
    }

    fn open(&self, blob: BlobId) -> Result<Worker, Error> {
        let bytes = self.reader.blob(self.board, blob).map_err(io::Error::other)?;
        let bytes = bytes.ok_or(Error::Refused(Cause::NoSuchImage))?;
        Worker::start(bytes.len() as u64, String::new(), |out| out.write_all(&bytes))
    }
}

fn edges(Rect { x0, y0, x1, y1 }: Rect) -> [f64; 4] {
    [x0, y0, x1, y1]
}

fn unless_refused<T>(result: Result<T, Error>) -> io::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Error::Refused(_)) => Ok(None),
        Err(Error::Relay(error)) => Err(error),
    }
}

impl Pdfs for Stored<'_> {
    fn pixels(&self, page: PageId, shares: Rect, side: u32) -> io::Result<Option<Pixels>> {
        let request = Request::Pixels { page: page.index, shares: edges(shares), side };
        let drawn =
            unless_refused(self.ask(page.blob, Task::Drawing { page: page.index }, &request))?;
        Ok(drawn.map(|Drawn { width, height, rgba }| Pixels {
            width,
            height,
            rgba: rgba.into_vec(),
        }))
    }

    fn forms(&self, blob: BlobId, indexes: &[u32]) -> io::Result<Option<Forms>> {
        let copied = unless_refused(self.ask(
            blob,
            Task::Copying,
            &Request::Forms { pages: indexes.into() },
        ))?;
        Ok(copied.map(|Copied { objects, pages, layers }| {
            let objects = objects.into_iter();
            let objects =
                objects.map(|(body, references)| PdfObject { body: body.into_vec(), references });
            Forms { objects: objects.collect(), pages, layers }
        }))
    }

    fn hiding(&self, blob: BlobId, indexes: &[u32]) -> io::Result<Option<Vec<u32>>> {
        unless_refused(self.ask(blob, Task::Inspecting, &Request::Hiding { pages: indexes.into() }))
    }

    fn picture(&self, page: PageId, shares: Rect, side: u32) -> io::Result<Option<Vec<u8>>> {
        unless_refused(self.draw(page, shares, side))
    }
}
