//! What texts mean, as vectors from a small model. Only the child process `tellonce-embed` loads it.

mod model;
pub mod table;

use std::io::{Read, Write};
use std::process::Child;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::{Context, Result};
pub use model::{FILES, Model, Soundness};

use crate::base::text::{clip, one_line};
use crate::base::{sibling, waiting};

pub const BINARY: &str = "tellonce-embed";
const WIDTH: usize = 384;
/// The model reads less than this.
const MAX_CHARACTERS: usize = 1000;
const TIME_IN_A_HOOK: Duration = Duration::from_millis(1500);
const TIME_BY_HAND: Duration = Duration::from_secs(30);

/// Signed bytes, of which only the direction counts. It is all zero for a text that the model cannot read.
#[derive(Clone, Copy)]
pub struct Vector([u8; WIDTH]);

impl Vector {
    fn length(&self) -> f64 {
        self.0.iter().map(|part| f64::from(*part as i8).powi(2)).sum::<f64>().sqrt()
    }
}

/// It answers in the order in which it is asked, and works while the asker does.
pub struct Embedder {
    child: Child,
    answers: Receiver<Vector>,
}

impl Embedder {
    pub fn start(model: &Model) -> Result<Self> {
        let mut child = sibling::converse_with(BINARY, &[&model.files[0], &model.files[1], &model.lean_copy])?;
        let mut output = child.stdout.take().context("it has no output")?;
        let (sender, answers) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            let mut vector = Vector([0; WIDTH]);
            while output.read_exact(&mut vector.0).is_ok() && sender.send(vector).is_ok() {}
        })?;
        Ok(Self { child, answers })
    }

    pub fn ask(&mut self, text: &str) -> Result<()> {
        let line = one_line(&clip(text, MAX_CHARACTERS)) + "\n";
        let input = self.child.stdin.as_mut().context("it has no input")?;
        input.write_all(line.as_bytes()).with_context(|| format!("{BINARY} has ended"))
    }

    pub fn answer(&mut self) -> Result<Vector> {
        let time = if waiting::is_hurried() { TIME_IN_A_HOOK } else { TIME_BY_HAND };
        self.answers.recv_timeout(time).ok().with_context(|| format!("{BINARY} gave no answer"))
    }

    pub fn embed(&mut self, text: &str) -> Result<Vector> {
        self.ask(text).and_then(|()| self.answer())
    }
}

impl Drop for Embedder {
    fn drop(&mut self) {
        // A hook need not see it end.
        if self.child.kill().is_ok() && !waiting::is_hurried() {
            let _ = self.child.wait();
        }
    }
}
