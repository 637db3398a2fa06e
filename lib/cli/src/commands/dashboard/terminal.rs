//! Lines of text that are measured, cut and coloured as a terminal shows them.

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::base::environment::Environment;
use crate::base::text::one_line;

const NARROWEST: usize = 20;
/// Longer lines are hard to read.
const WIDEST: usize = 110;

#[derive(Clone, Copy, Debug)]
pub struct Terminal {
    pub width: usize,
    pub height: usize,
    pub has_colour: bool,
    /// Problems and errors may be wrapped, cut and left out. Whoever reads a pipe wants them whole.
    pub cuts_trouble: bool,
}

impl Terminal {
    pub const PIPE: Self = Self { width: 80, height: 24, has_colour: false, cuts_trouble: false };

    pub fn of_stdout(env: &Environment) -> Self {
        let stdout = console::Term::stdout();
        let (rows, columns) = stdout.size_checked().map(|(rows, columns)| (rows.into(), columns.into())).unzip();
        let number = |name| env.var(name)?.parse().ok().filter(|number| *number > 0);
        let width = number("COLUMNS").or(columns);
        let is_forced = env.var("CLICOLOR_FORCE").is_some_and(|value| value != "0");
        Self {
            width: width.unwrap_or(Self::PIPE.width).clamp(NARROWEST, WIDEST),
            height: number("LINES").or(rows).unwrap_or(Self::PIPE.height),
            has_colour: env.var("NO_COLOR").is_none() && (is_forced || stdout.features().colors_supported()),
            cuts_trouble: width.is_some(),
        }
    }

    pub fn endless(self) -> Self {
        Self { height: usize::MAX, cuts_trouble: false, ..self }
    }
}

/// Only the terminal's own basic colours, which suit both light and dark themes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Caution,
    Bad,
    Command,
}

impl Tone {
    fn code(self) -> Option<&'static str> {
        Some(match self {
            Tone::Plain => return None,
            Tone::Strong => "1",
            Tone::Faint => "2",
            Tone::Good => "32",
            Tone::Caution => "33",
            Tone::Bad => "31",
            Tone::Command => "1;36",
        })
    }
}

/// Whatever is put in, it holds no control character.
#[derive(Clone, Debug, Default)]
pub struct Line(Vec<Cell>);

/// What a terminal draws as one character.
#[derive(Clone, Debug)]
struct Cell {
    text: String,
    width: usize,
    tone: Tone,
}

impl Line {
    pub fn of(tone: Tone, text: &str) -> Self {
        Self::default().and(tone, text)
    }

    /// Adds text, with no space before it and none at its ends.
    pub fn and(mut self, tone: Tone, text: &str) -> Self {
        let cell = |text: &str| Cell { text: text.to_owned(), width: text.width(), tone };
        self.0.extend(one_line(text).graphemes(true).map(cell));
        self
    }

    pub fn gap(mut self, spaces: usize) -> Self {
        self.0.extend(std::iter::repeat_n(Cell { text: " ".to_owned(), width: 1, tone: Tone::Plain }, spaces));
        self
    }

    /// Adds spaces up to a column.
    pub fn tab(self, column: usize) -> Self {
        let missing = column.saturating_sub(self.width());
        self.gap(missing)
    }

    pub fn then(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    pub fn width(&self) -> usize {
        self.0.iter().map(|cell| cell.width).sum()
    }

    /// How many cells fit in a width.
    fn fitting(&self, width: usize) -> usize {
        let mut used = 0;
        let fits = |cell: &&Cell| {
            used += cell.width;
            used <= width
        };
        self.0.iter().take_while(fits).count()
    }

    pub fn clip(mut self, width: usize) -> Self {
        if self.width() <= width {
            return self;
        }
        self.0.truncate(self.fitting(width.saturating_sub(1)));
        self.and(Tone::Faint, "…")
    }

    /// At most `limit` lines, broken at spaces or between wide characters. A command is kept whole if it can be.
    pub fn wrap(mut self, width: usize, limit: usize) -> Vec<Self> {
        let mut lines = Vec::new();
        while self.width() > width && lines.len() + 1 < limit {
            let end = self.fitting(width).max(1).min(self.0.len() - 1);
            let is_break = |cell: &Cell| cell.text == " " || cell.width > 1;
            let last = |spared| (1..=end).rev().find(|at| is_break(&self.0[*at]) && Some(self.0[*at].tone) != spared);
            let rest = self.0.split_off(last(Some(Tone::Command)).or_else(|| last(None)).unwrap_or(end));
            lines.push(self);
            self = Self(rest.into_iter().skip_while(|cell| cell.text == " ").collect());
        }
        lines.push(self.clip(width));
        lines
    }

    pub fn render(&self, has_colour: bool) -> String {
        let end = self.0.iter().rposition(|cell| cell.text != " ").map_or(0, |at| at + 1);
        let paint = |run: &[Cell]| {
            let text: String = run.iter().map(|cell| cell.text.as_str()).collect();
            match run[0].tone.code().filter(|_| has_colour) {
                Some(code) => format!("\x1b[{code}m{text}\x1b[0m"),
                None => text,
            }
        };
        self.0[..end].chunk_by(|one, next| one.tone == next.tone).map(paint).collect()
    }
}

/// Rows whose cells line up.
pub fn columns<const N: usize>(rows: impl IntoIterator<Item = [Line; N]>) -> Vec<Line> {
    let rows: Vec<[Line; N]> = rows.into_iter().collect();
    let widths: [usize; N] = std::array::from_fn(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0));
    let join = |row: [Line; N]| {
        let cells = row.into_iter().zip(widths).enumerate().filter(|(_, (_, width))| *width > 0);
        let padded = cells.map(|(at, (cell, width))| if at + 1 < N { cell.tab(width + 2) } else { cell });
        padded.fold(Line::default(), Line::then)
    };
    rows.into_iter().map(join).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_wraps_within_the_width_and_loses_only_spaces_and_controls() {
        let pieces = ["a", "word", " ", "规则", "，", "e\u{301}", "👍", "\x1b[2J", "\n", "\u{9b}", "\u{202e}", "\t"];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let text: String = (0..random.usize(..60)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let width = random.usize(4..40);
            let wrapped = Line::of(Tone::Bad, &text).wrap(width, usize::MAX);
            let lines: Vec<String> = wrapped.iter().map(|line| line.render(false)).collect();
            assert!(lines.iter().all(|line| line.width() <= width && !line.contains(char::is_control)), "{lines:?}");
            assert_eq!(lines.concat().replace(' ', ""), one_line(&text).replace(' ', ""));
            assert!(Line::of(Tone::Bad, &text).clip(width).render(false).width() <= width);
        }
    }

    #[test]
    fn columns_line_up_after_chinese() {
        let rows = [["规则", "a"], ["abc", "b"]].map(|row| row.map(|text| Line::of(Tone::Plain, text)));
        assert_eq!(columns(rows).iter().map(|line| line.render(false)).collect::<Vec<_>>(), ["规则  a", "abc   b"]);
    }
}
