//! A program that is given JSON, answers with a line of JSON, and is killed when dropped.

use anyhow::Result;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

pub struct Process(Child);

impl Process {
    pub fn ask<T: DeserializeOwned>(command: &mut Command, input: &Value) -> Result<(T, Self)> {
        let mut process = Self(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
        process.0.stdin.take().expect("it is piped").write_all(&serde_json::to_vec(input)?)?;
        let mut line = String::new();
        BufReader::new(process.0.stdout.as_mut().expect("it is piped")).read_line(&mut line)?;
        Ok((serde_json::from_str(&line)?, process))
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
