//! What `pt-mode` can be told, and where that leaves the mode.

use anyhow::{Context, Result, bail};

use super::Mode;
use crate::base::text::is_true;

/// The Python tool had two switches where we have modes, and its users still flip them one at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Switch {
    To(Mode),
    Block(bool),
    Shadow(bool),
    /// Lets a project follow the user's mode again.
    Default,
}

/// A mode as it is written down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    pub mode: Mode,
    /// The judge is on although the mode is not `full`.
    pub shadow: bool,
}

impl Switch {
    /// `None` asks only for the status.
    pub fn parse(words: &[impl AsRef<str>]) -> Result<Option<Self>> {
        let words: Vec<String> = words.iter().map(|word| word.as_ref().to_lowercase()).collect();
        let state = |word: &str| {
            let is_on = is_true(word);
            let is_known = is_on || ["off", "false", "0", "no"].contains(&word);
            is_known.then_some(is_on).with_context(|| format!("{word:?} is neither on nor off"))
        };
        Ok(Some(match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            [] | ["status"] => return Ok(None),
            ["default"] => Self::Default,
            ["block", word] => Self::Block(state(word)?),
            ["shadow", word] => Self::Shadow(state(word)?),
            [name @ ("block" | "shadow"), ..] => bail!("say `{name} on` or `{name} off`"),
            [name] => Self::To(name.parse()?),
            _ => bail!("give one mode"),
        }))
    }

    pub fn applied_to(self, from: Position) -> Position {
        let (block, shadow) = match self {
            Self::To(mode) => return Position { mode, shadow: false },
            Self::Block(false) | Self::Shadow(false) if from.mode == Mode::Off => {
                return Position { shadow: false, ..from };
            }
            Self::Default => return from,
            Self::Block(block) => (block, from.judges()),
            Self::Shadow(shadow) => (from.mode.blocks(), shadow),
        };
        match (block, shadow) {
            (true, true) => Position { mode: Mode::Full, shadow: false },
            (true, false) => Position { mode: Mode::Enforce, shadow },
            (false, _) => Position { mode: Mode::Observe, shadow },
        }
    }
}

impl Position {
    pub fn judges(self) -> bool {
        self.shadow || self.mode == Mode::Full
    }
}
