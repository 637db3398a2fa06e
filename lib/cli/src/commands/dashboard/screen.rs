//! The status on one screen: a block for each question, whose lists share the room that is left.

use std::cmp::{Ordering, Reverse};

use chrono::Local;

use super::activity::Tally;
use super::next_step;
use super::status::Status;
use super::terminal::Tone::{Bad, Caution, Command, Faint, Good, Plain, Strong};
use super::terminal::{Line, Terminal, columns};
use crate::base::text::count;
use crate::commands::{mode, rule};
use crate::install::Registration;
use crate::rules::rule::Rule;
use crate::store::pending::Question;
use crate::store::settings::Mode;

const LONGEST_LIST: usize = 8;
const TREND_DAYS: u64 = 14;
/// Below this width, labels get no column of their own, and lists lose their ids.
const ROOMY: usize = 64;
const LINES_PER_TROUBLE: usize = 3;

#[derive(Default)]
struct Block {
    label: &'static str,
    /// Always shown.
    head: Vec<Line>,
    /// Shown as far as there is room.
    items: Vec<Line>,
    is_trouble: bool,
    starts_group: bool,
}

impl Block {
    fn new(label: &'static str, head: impl IntoIterator<Item = Line>) -> Self {
        Self { label, head: head.into_iter().collect(), ..Self::default() }
    }

    fn listing(self, items: Vec<Line>) -> Self {
        Self { items, ..self }
    }

    fn apart(self) -> Self {
        Self { starts_group: true, ..self }
    }
}

pub fn draw(status: &Status, terminal: Terminal) -> String {
    let is_roomy = terminal.width >= ROOMY;
    let mut blocks = vec![mode(status, is_roomy).apart(), hosts(status)];
    blocks.extend([rules(status, is_roomy), week(status, is_roomy).apart(), repeated(status, is_roomy)]);
    blocks.extend([waiting(status)].into_iter().chain(trouble(status)).chain([next(status).apart()]));

    let project = &status.cx.project;
    let title = Line::of(Strong, "tellonce").gap(1).and(Faint, "in").gap(1).and(Strong, &project.name);
    let place = title.clone().gap(2).and(Faint, &project.root.to_string_lossy());
    let title = if place.width() <= terminal.width { place } else { title.clip(terminal.width) };
    let lines = [title].into_iter().chain(arrange(blocks, terminal));
    lines.map(|line| line.render(terminal.has_colour)).collect::<Vec<_>>().join("\n")
}

fn arrange(blocks: Vec<Block>, terminal: Terminal) -> Vec<Line> {
    let is_roomy = terminal.width >= ROOMY;
    let indent = if is_roomy { blocks.iter().map(|block| block.label.len()).max().unwrap_or(0) + 2 } else { 2 };
    let room = terminal.width - indent;
    let fit = |block: &Block, line: &Line, limit| match block.is_trouble {
        true if !terminal.cuts_trouble => vec![line.clone()],
        true => line.clone().wrap(room, LINES_PER_TROUBLE),
        false => line.clone().wrap(room, limit),
    };
    let head = |block: &Block| {
        let mut lines = block.head.clone();
        if let Some(first) = lines.first_mut().filter(|_| !is_roomy) {
            *first = Line::of(Strong, block.label).gap(1).then(first.clone());
        }
        lines.iter().flat_map(|line| fit(block, line, usize::MAX)).collect::<Vec<_>>()
    };
    let mut shown: Vec<Vec<Line>> = blocks.iter().map(head).collect();

    // The title takes a line, and so does the shell's next prompt.
    let spare = terminal.height.saturating_sub(2 + shown.iter().map(Vec::len).sum::<usize>());
    let gaps = blocks.iter().filter(|block| block.starts_group).count();
    let has_gaps = spare >= gaps;
    let mut spare = if has_gaps { spare - gaps } else { spare };
    // Each list gets its first item before any gets a second, from the bottom, where the urgent ones are.
    let mut is_full = vec![false; blocks.len()];
    for round in 0..blocks.iter().map(|block| block.items.len()).max().unwrap_or(0) {
        for (at, block) in blocks.iter().enumerate().rev() {
            let Some(item) = block.items.get(round).filter(|_| !is_full[at]) else { continue };
            let lines = fit(block, item, 1);
            is_full[at] = lines.len() > spare && (terminal.cuts_trouble || !block.is_trouble);
            if !is_full[at] {
                spare = spare.saturating_sub(lines.len());
                shown[at].extend(lines);
            }
        }
    }

    let mut screen = Vec::new();
    for (block, lines) in blocks.iter().zip(shown) {
        screen.extend((has_gaps && block.starts_group).then(Line::default));
        screen.extend(lines.into_iter().enumerate().map(|(at, line)| match at {
            0 if is_roomy => Line::of(Strong, block.label).tab(indent).then(line),
            0 => line,
            _ => Line::default().gap(indent).then(line),
        }));
    }
    screen
}

fn mode(status: &Status, is_roomy: bool) -> Block {
    let mode = status.cx.settings.mode;
    let tone = match mode {
        Mode::Off => Bad,
        Mode::Observe => Caution,
        Mode::Enforce | Mode::Full => Good,
    };
    let meaning = if is_roomy { format!("({})", mode::meaning(mode)) } else { String::new() };
    Block::new("Mode", [Line::of(tone, &mode.to_string()).gap(1).and(Faint, &meaning)])
}

fn hosts(status: &Status) -> Block {
    let name = |it: &Registration| it.host.to_string();
    let present: Vec<_> = status.hosts.iter().filter(|it| it.registered || it.on_path).collect();
    let mark = |it: &&Registration| match it.registered {
        true if status.lacks_binaries || it.switched_off => Line::of(Bad, "✗").gap(1).and(Plain, &name(it)),
        true => Line::of(Good, "✓").gap(1).and(Plain, &name(it)),
        false => Line::of(Bad, "✗").gap(1).and(Plain, &name(it)).gap(1).and(Faint, "(not registered)"),
    };
    let missing = present.is_empty().then(|| Line::of(Faint, "none found"));
    let head = present.iter().map(mark).chain(missing).reduce(|line, next| line.gap(2).then(next));
    let note = |it: &Registration| Some(Line::of(Faint, &format!("{}: {}", it.host, it.note.as_ref()?)));
    Block::new("Hosts", head).listing(status.hosts.iter().filter_map(note).collect())
}

fn id(id: &str, is_roomy: bool) -> Line {
    if is_roomy { Line::of(Faint, id).clip(24) } else { Line::default() }
}

fn rules(status: &Status, is_roomy: bool) -> Block {
    let (all, enforced) = (status.rules.len(), status.enforced());
    let state = if status.cx.settings.mode.blocks() { "enforced" } else { "ready to enforce" };
    let head = match all {
        0 => Line::of(Faint, "none yet"),
        _ => Line::of(Strong, &all.to_string())
            .gap(1)
            .and(Plain, &format!("({enforced} {state}, {})", count(all - enforced, "reminder"))),
    };
    let mut newest: Vec<&Rule> = status.rules.iter().rev().collect();
    newest.sort_by_key(|rule| Reverse(&rule.created));
    let row = |it: &Rule| {
        let treatment = rule::treatment(it);
        let tone = if ["block", "ask"].contains(&treatment.as_str()) { Good } else { Faint };
        [id(&it.atomic_id, is_roomy), Line::of(tone, &treatment), Line::of(Plain, &it.description)]
    };
    Block::new("Rules", [head]).listing(columns(newest.into_iter().take(LONGEST_LIST).map(row)))
}

fn week(status: &Status, is_roomy: bool) -> Block {
    let (now, before) = (status.week(), status.week_before());
    let days: Vec<Tally> = status.activity.calls.days(status.today, TREND_DAYS).collect();
    let highest = days.iter().map(|day| day.blocks.max(day.would_block)).max().unwrap_or(0);
    let row = |noun, tone, of: fn(&Tally) -> usize| {
        let bar = |line: Line, day| match of(day) {
            0 => line.and(Faint, "·"),
            number => line.and(tone, ["▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"][(number * 8).div_ceil(highest) - 1]),
        };
        let trend = match of(&now).cmp(&of(&before)) {
            Ordering::Equal if of(&now) == 0 => String::new(),
            Ordering::Equal if is_roomy => "same as last week".to_owned(),
            Ordering::Equal => "=".to_owned(),
            order => {
                let (word, arrow) = if order.is_gt() { ("up", "↑") } else { ("down", "↓") };
                if is_roomy { format!("{word} from {}", of(&before)) } else { arrow.to_owned() }
            }
        };
        let bars = days.iter().filter(|_| is_roomy && highest > 0).fold(Line::default(), bar);
        [Line::of(Plain, &count(of(&now), noun)), bars, Line::of(Faint, &trend)]
    };
    let rows = [row("block", Good, |it| it.blocks), row("would-be block", Caution, |it| it.would_block)];
    let mut head = match is_roomy {
        true => columns(rows),
        false => rows.map(|[number, _, trend]| number.gap(1).then(trend)).into(),
    };
    let others = [(now.asks, "question"), (now.warnings, "warning")].into_iter().filter(|(number, _)| *number > 0);
    let others = others.map(|(number, noun)| count(number, noun)).reduce(|one, other| format!("{one}, {other}"));
    head.extend(others.map(|text| Line::of(Plain, &text)));
    let row = |(rule, times): (&Rule, usize)| {
        [id(&rule.atomic_id, is_roomy), Line::of(Strong, &format!("{times}×")), Line::of(Plain, &rule.description)]
    };
    Block::new("This week", head).listing(columns(status.broken().into_iter().take(LONGEST_LIST).map(row)))
}

fn repeated(status: &Status, is_roomy: bool) -> Block {
    let head = match (status.repeated.len(), status.repeated_this_week().count()) {
        (0, _) => Line::of(Faint, "nothing had to be said twice"),
        (all, lately) => Line::of(Plain, &format!("{}, {lately} this week", count(all, "correction"))),
    };
    let rows = status.repeated.iter().take(LONGEST_LIST).map(|it| {
        let rule = id(it.rule.as_deref().unwrap_or_default(), is_roomy);
        [rule, Line::of(Caution, &format!("{}×", it.times)), Line::of(Plain, &it.wanted)]
    });
    Block::new("Repeated", [head]).listing(columns(rows))
}

fn waiting(status: &Status) -> Block {
    let (questions, unaccepted) = (status.pending.len(), status.unaccepted().count());
    let parts = [
        (questions > 0).then(|| count(questions, "question")),
        (unaccepted > 0).then(|| format!("{} to accept", count(unaccepted, "check"))),
    ];
    let summary = parts.into_iter().flatten().reduce(|one, other| format!("{one}, {other}"));
    let head = summary.map_or_else(|| Line::of(Faint, "nothing"), |text| Line::of(Caution, &text));
    let questions = status.pending.iter().rev().map(|entry| {
        let asked = match entry.question {
            Question::Confirm { .. } => "meant to last?",
            Question::Unsaved { .. } | Question::Unproven { .. } => "save it?",
            Question::Retraction { .. } => "which rule?",
            Question::Conflict { .. } => "a conflict?",
        };
        (entry.queue_entry_id.as_str(), asked, &entry.content)
    });
    let checks = status.unaccepted().map(|rule| (rule.atomic_id.as_str(), "accept?", &rule.description));
    let rows = questions.chain(checks).take(LONGEST_LIST);
    let rows = rows.map(|(name, asked, words)| [id(name, true), Line::of(Faint, asked), Line::of(Plain, words)]);
    Block::new("Waiting", [head]).listing(columns(rows))
}

/// The blocks that are there only when they have something to say.
fn trouble(status: &Status) -> Vec<Block> {
    let settings = &status.cx.settings;
    let list = |label, tone, noun: &str, items: Vec<Line>| {
        let head = Line::of(tone, &count(items.len(), noun)).gap(1).and(Faint, "(`dashboard --all`)");
        (!items.is_empty()).then(|| Block::new(label, [head]).listing(items))
    };
    let lines = |texts: &[String]| texts.iter().map(|text| Line::of(Plain, text)).collect();
    let errors = status.other_errors().map(|it| {
        let when = it.timestamp.with_timezone(&Local).format("%m-%d %H:%M");
        Line::of(Faint, &format!("{when} {}:", it.source)).gap(1).and(Plain, &it.message)
    });
    let has_judge = settings.judging.shadow || settings.mode == Mode::Full;
    let blocks = [
        has_judge.then(|| Block::new("Judge", [Line::of(Plain, &status.judge_line)])),
        list("No effect", Caution, "setting", lines(&settings.not_followed)),
        list("Recent errors", Bad, "error", errors.collect()),
        list("Problems", Bad, "problem", lines(&status.problems)),
    ];
    let numbered = blocks.into_iter().flatten().enumerate();
    numbered.map(|(at, block)| Block { is_trouble: true, starts_group: at == 0, ..block }).collect()
}

fn next(status: &Status) -> Block {
    let step = next_step::of(status);
    let line = Line::of(Plain, &step.reason);
    let line = step.command.iter().fold(line, |line, it| line.and(Plain, ":").gap(1).and(Command, &format!("`{it}`")));
    Block::new("Next", [line])
}
