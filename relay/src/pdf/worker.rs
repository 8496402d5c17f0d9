//! A child process that has one PDF open, and ends when this is dropped. Every call blocks.

use super::messages::{self, COMMAND, MAX_MEMORY, Open, Reply, Request};
use protocol::session::Cause;
use serde::de::DeserializeOwned;
use std::io::{self, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

/// For each answer.
static PATIENCE_SECONDS: AtomicU64 = AtomicU64::new(30);

pub fn set_patience(seconds: u64) {
    PATIENCE_SECONDS.store(seconds, Ordering::Relaxed);
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The PDF is at fault.
    #[error("{0}")]
    Refused(Cause),
    #[error("cannot read a PDF: {0}")]
    Relay(#[from] io::Error),
}

pub struct Worker {
    child: Child,
    requests: ChildStdin,
    replies: Receiver<Vec<u8>>,
}

impl Worker {
    /// `fill` writes the file, of `length` bytes.
    pub fn start(
        length: u64,
        password: String,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self, Error> {
        // On Linux, this is the running program even after an upgrade has replaced its file.
        let program = match cfg!(target_os = "linux") {
            true => "/proc/self/exe".into(),
            false => std::env::current_exe()?,
        };
        let mut command = Command::new(program);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::arg0(&mut command, "quadboard");
        // The relay's settings may hold keys. Each of glibc's arenas would take 64 MiB of the limit.
        command.arg(COMMAND).env_clear().env("MALLOC_ARENA_MAX", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn()?;
        let (requests, mut output) = child.stdin.take().zip(child.stdout.take()).expect("piped");
        let (sender, replies) = mpsc::sync_channel(1);
        let mut worker = Self { child, requests, replies };
        std::thread::Builder::new().name("pdf".into()).spawn(move || {
            while messages::receive(&mut output).is_ok_and(|reply| sender.send(reply).is_ok()) {}
        })?;
        messages::send(&mut worker.requests, &Open { length, password })?;
        fill(&mut worker.requests)?;
        Ok(worker)
    }

    /// After an error, it is no use any more.
    pub fn ask<T: DeserializeOwned>(&mut self, request: &Request) -> Result<T, Error> {
        // Running out of memory and tripping over damage both end the child, and look alike here.
        let died = || Error::Refused(Cause::PdfUnreadable { limit: MAX_MEMORY.to_string() });
        messages::send(&mut self.requests, request).map_err(|_| died())?;
        let seconds = PATIENCE_SECONDS.load(Ordering::Relaxed);
        match self.replies.recv_timeout(Duration::from_secs(seconds)) {
            Ok(reply) => messages::decode::<Reply<T>>(&reply)?.map_err(Error::Refused),
            Err(RecvTimeoutError::Disconnected) => Err(died()),
            Err(RecvTimeoutError::Timeout) => Err(Error::Refused(Cause::PdfTooSlow { seconds })),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
