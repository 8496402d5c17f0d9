//! A real `quadboard serve`, in a data folder of its own. It is killed when dropped.

use quadboard::remote::{Api, BoardLinks};
use quadboard::status::Status;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use tempfile::TempDir;

/// The binary under test: `QUADBOARD`, or the one that cargo built beside this test.
pub fn binary() -> PathBuf {
    std::env::var_os("QUADBOARD").map(PathBuf::from).unwrap_or_else(|| {
        let test = std::env::current_exe().expect("the test knows its own path");
        let binary = test.ancestors().nth(2).expect("tests run from target/").join("quadboard");
        assert!(binary.exists(), "build it first: cargo build -p quadboard");
        binary
    })
}

pub fn quadboard(arguments: &[&str]) -> Output {
    Command::new(binary()).args(arguments).output().expect("the binary runs")
}

/// Runs a command that must succeed, and gives its standard output.
pub fn succeeds(arguments: &[&str]) -> String {
    let output = quadboard(arguments);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).expect("it prints UTF-8")
}

/// Runs a command that must fail, and gives its standard error.
pub fn fails(arguments: &[&str]) -> String {
    let output = quadboard(arguments);
    assert!(!output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    String::from_utf8(output.stderr).expect("it prints UTF-8")
}

pub struct Relay {
    /// As it printed it.
    pub base: String,
    /// Holds `data/` and `log`.
    folder: TempDir,
    /// What `quadboard` is run through, such as `nsenter ...`.
    pub prefix: Vec<String>,
    listen: String,
    pub flags: Vec<String>,
    process: Option<Child>,
}

impl Relay {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    pub fn start_with(flags: &[&str]) -> Self {
        Self::stopped(&[], "127.0.0.1:0", flags).started()
    }

    /// A relay that isn't running yet, so that its data folder can be prepared.
    pub fn stopped(prefix: &[&str], listen: &str, flags: &[&str]) -> Self {
        let owned = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect();
        Self {
            base: String::new(),
            folder: TempDir::new().expect("a temporary folder"),
            prefix: owned(prefix),
            listen: listen.to_owned(),
            flags: owned(flags),
            process: None,
        }
    }

    pub fn started(mut self) -> Self {
        self.restart();
        self
    }

    /// Kills it if it is running, and starts it again on the same port and data.
    pub fn restart(&mut self) {
        self.kill();
        let log = std::fs::File::options().create(true).append(true).open(self.log_path());
        let words: Vec<PathBuf> = self.prefix.iter().map(Into::into).chain([binary()]).collect();
        let mut process = Command::new(&words[0])
            .args(&words[1..])
            .args(["serve", "--listen", &self.listen, "--data"])
            .arg(self.data())
            .args(&self.flags)
            .stdout(Stdio::piped())
            .stderr(log.expect("a log file"))
            .spawn()
            .expect("the binary runs");
        let mut line = String::new();
        let _ = BufReader::new(process.stdout.take().expect("it is piped")).read_line(&mut line);
        self.process = Some(process);
        let base = line.split_whitespace().find(|word| word.starts_with("http"));
        self.base = base.unwrap_or_else(|| panic!("it didn't start:\n{}", self.log())).to_owned();
        if let (Some(host), Some((_, port))) =
            (self.listen.strip_suffix(":0"), self.base.rsplit_once(':'))
        {
            self.listen = format!("{host}:{port}");
        }
    }

    /// As `kill -9` does.
    pub fn kill(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    /// Sends a signal by name, such as `STOP`.
    pub fn signal(&self, name: &str) {
        let sent = Command::new("kill").args(["-s", name, &self.pid().to_string()]).status();
        assert!(sent.is_ok_and(|status| status.success()));
    }

    /// Asks it to stop, as a service manager does, and waits until it has.
    pub fn stop(&mut self) -> ExitStatus {
        self.signal("TERM");
        self.process.take().expect("it is running").wait().expect("it is our child")
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().expect("it is running").id()
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn data(&self) -> PathBuf {
        self.folder().join("data")
    }

    fn log_path(&self) -> PathBuf {
        self.folder().join("log")
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log_path()).unwrap_or_default()
    }

    pub fn api(&self) -> Api {
        Api::new(&self.base)
    }

    pub fn new_board(&self) -> BoardLinks {
        self.api().new_board("Test").expect("the relay makes a board")
    }

    pub fn metric(&self, name: &str) -> f64 {
        let text = self.api().get("metrics").expect("it has metrics").body_mut().read_to_string();
        let text = text.expect("they are text");
        let value = text.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' '));
        value.unwrap_or_else(|| panic!("no {name} in {text}")).parse().expect("it is a number")
    }

    /// Whether `/healthz` says that it is well.
    pub fn is_healthy(&self) -> bool {
        use std::io::{Read, Write};
        let address = self.base.trim_start_matches("http://");
        let mut stream = std::net::TcpStream::connect(address).expect("it is listening");
        let head = format!("GET /healthz HTTP/1.0\r\nHost: {address}\r\n\r\n");
        let mut answer = String::new();
        let asked = stream.write_all(head.as_bytes()).and(stream.read_to_string(&mut answer));
        asked.is_ok() && answer.split(' ').nth(1) == Some("200")
    }

    pub fn status(&self) -> Status {
        self.api().status().expect("the relay reports its status")
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("--- log of {} ---\n{}", self.base, self.log());
        }
    }
}
