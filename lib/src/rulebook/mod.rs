//! Saving, changing, learning and recalling: what is done with the rules of a context, a file for each.

pub mod accept;
pub mod amend;
pub mod audit;
pub mod background;
pub mod change;
pub mod cited;
pub mod confirmation;
pub mod consolidation;
mod draft;
pub mod findings;
pub mod knowledge;
pub mod learned;
pub mod learning;
pub mod naming;
pub mod open;
pub mod promotion;
pub mod pruning;
pub mod queue;
pub mod recall;
pub mod rewording;
pub mod save;
pub mod share;
pub mod team_news;
pub mod undo;

pub use amend::Amendment;
pub use confirmation::cite;
pub use draft::Draft;
pub use naming::bans_on;
pub use queue::Answer;
pub use save::Outcome as Saving;
pub use share::Shared;
