//! Slow links, and requests made by hand, which nothing repeats when they fail.

use protocol::board::BlobId;
use protocol::session::Link;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;
use tests::hosts::Host;

/// Limits what a host sends, to a rate such as `10mbit`.
pub fn limit_rate(host: &Host, rate: &str) {
    let queue = format!("qdisc replace dev eth0 root tbf rate {rate} burst 16kb latency 50ms");
    assert!(host.command("tc").args(queue.split(' ')).status().unwrap().success());
}

/// Bytes that don't compress, and differ for each seed.
pub fn image(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

/// One request to the relay on a host, made from inside that host and so past any faults.
pub struct Exchange(BufReader<TcpStream>);

impl Exchange {
    /// Sends only the head.
    pub fn begin(host: &Host, link: &Link, method: &str, image: BlobId, length: usize) -> Self {
        let mut socket = host.connect(8080).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(90))).unwrap();
        let head = format!(
            "{method} /api/boards/{}/blobs/{image} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n\
             Authorization: Bearer {}\r\nContent-Length: {length}\r\n\r\n",
            link.board,
            host.address(8080),
            link.key
        );
        socket.write_all(head.as_bytes()).unwrap();
        Self(BufReader::new(socket))
    }

    pub fn get(host: &Host, link: &Link, image: BlobId) -> Self {
        Self::begin(host, link, "GET", image, 0)
    }

    pub fn put(host: &Host, link: &Link, image: &[u8]) -> Self {
        let mut exchange = Self::begin(host, link, "PUT", BlobId::of(image), image.len());
        exchange.write(image);
        exchange
    }

    pub fn write(&mut self, body: &[u8]) {
        self.0.get_mut().write_all(body).unwrap();
    }

    /// Waits for the answer's head, and gives its status and the length that it declares.
    pub fn head(&mut self) -> (u16, Option<usize>) {
        let lines = (&mut self.0).lines().map(Result::unwrap);
        let lines = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
        let length = lines.iter().find_map(|it| it.strip_prefix("content-length: ")?.parse().ok());
        (lines[0].split(' ').nth(1).unwrap().parse().unwrap(), length)
    }

    pub fn status(mut self) -> u16 {
        self.head().0
    }

    /// What follows the head, until the relay hangs up.
    pub fn rest(mut self) -> Vec<u8> {
        let mut body = Vec::new();
        if let Err(error) = self.0.read_to_end(&mut body) {
            assert_eq!(error.kind(), io::ErrorKind::ConnectionReset);
        }
        body
    }

    /// The body of an answer that must be a success.
    #[track_caller]
    pub fn body(mut self) -> Vec<u8> {
        let (status, body) = (self.head().0, self.rest());
        assert_eq!(status, 200, "{}", String::from_utf8_lossy(&body));
        body
    }
}
