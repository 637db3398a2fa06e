//! The profile, habits and corrections that follow the rules at session start.

use super::Budget;
use crate::base::text::one_line;
use crate::habits::correction::Correction;
use crate::habits::pattern::Pattern;
use crate::habits::profile::Entry;

/// Holds nothing that a shown rule says.
#[derive(Debug, Default)]
pub struct Background {
    pub profile: Vec<Entry>,
    pub habits: Vec<Pattern>,
    /// Newest first.
    pub corrections: Vec<Correction>,
}

impl Background {
    /// The most that it may take away from the rules.
    pub const SHARE: Budget = Budget { tokens: 700, bytes: 2300 };

    /// As many whole lines as fit. A section without lines has no heading.
    pub fn render(&self, budget: &mut Budget) -> Option<String> {
        let fact = |entry: &Entry| format!("{}: {} ({})", entry.key, entry.value, entry.source);
        let sections: [(&str, Vec<String>); 3] = [
            ("### Profile", self.profile.iter().map(fact).collect()),
            ("### Latest corrections", self.corrections.iter().map(Correction::line).collect()),
            (
                "### Habits\nInferred from repeated remarks, not stated as rules. Lean this way unless told otherwise.",
                self.habits.iter().map(|habit| habit.content.clone()).collect(),
            ),
        ];
        let mut section = |(heading, lines): (&str, Vec<String>)| {
            let mut left = *budget;
            left.take(heading).then_some(())?;
            let lines = lines.iter().map(|line| format!("- {}", one_line(line)));
            let lines: Vec<String> = lines.filter(|line| left.take(line)).collect();
            (!lines.is_empty()).then(|| {
                *budget = left;
                format!("{heading}\n{}", lines.join("\n"))
            })
        };
        let rendered: Vec<String> = sections.into_iter().filter_map(&mut section).collect();
        (!rendered.is_empty()).then(|| rendered.join("\n"))
    }
}
