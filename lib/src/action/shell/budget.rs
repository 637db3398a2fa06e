//! Bounds the text that reading one line makes. Loops, variables and wrappers multiply it, each by the others.

use crate::action::{Action, Content, Invocation, Lines, Step};

pub const MAX_BYTES: usize = 32 << 20;
/// What a string costs beyond its letters.
const OVERHEAD: usize = 32;

#[derive(Default)]
pub struct Budget {
    spent: usize,
}

impl Budget {
    /// Returns whether there was that much left.
    pub fn spend(&mut self, bytes: usize) -> bool {
        self.spent = self.spent.saturating_add(bytes).saturating_add(OVERHEAD);
        !self.is_spent()
    }

    pub fn is_spent(&self) -> bool {
        self.spent > MAX_BYTES
    }
}

pub fn of_words<'a>(words: impl IntoIterator<Item = &'a String>) -> usize {
    words.into_iter().map(|word| word.len() + OVERHEAD).sum()
}

pub fn of_step(step: &Step) -> usize {
    let own = match &step.action {
        Action::Run(Invocation { words, variables, via, fed_by, input, through, .. }) => {
            input.len() + of_words([words, variables, through].into_iter().chain(via).chain(fed_by).flatten())
        }
        Action::Change(change) => change.path.as_os_str().len() + of_content(&change.content),
        Action::Read(path) => path.as_os_str().len(),
        Action::Use(_) => 0,
        Action::Message(message) => message.text.len(),
        Action::Reply(text) => text.len(),
    };
    own + size_of::<Step>() + step.folder.as_os_str().len() + of_words(&step.branches)
}

fn of_content(content: &Content) -> usize {
    match content {
        Content::Whole(text) | Content::Appended(text) => text.len(),
        Content::Replaced(edits) => of_words(edits.iter().flat_map(|edit| [&edit.old, &edit.new])),
        Content::Cell(cell) => cell.source.len(),
        Content::Without(Lines::Holding(text)) => text.len(),
        Content::Without(Lines::Numbered(..)) | Content::Unknown => 0,
    }
}
