//! `dashboard --html`: one file that holds the data and the code that shows it, from `lib/cli/page`.

mod history;
mod memory;
mod rules;

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use serde_json::{Value, json};

use super::status::Status;
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::text::random_id;
use crate::commands::{Report, mode};
use crate::knowledge::database;
use crate::rulebook::{open, queue};
use crate::store::pending::Pending;

const TEMPLATE: &str = include_str!("../../../../page/page.html");
const STYLE: &str = include_str!("../../../../page/page.css");
const SCRIPT: &str = concat!(
    include_str!("../../../../page/elements.js"),
    include_str!("../../../../page/charts.js"),
    include_str!("../../../../page/overview.js"),
    include_str!("../../../../page/rules.js"),
    include_str!("../../../../page/memory.js"),
    include_str!("../../../../page/graph.js"),
    include_str!("../../../../page/main.js"),
);

/// `-` stands for stdout.
pub fn page(env: &Environment, file: &Path) -> Result<Report> {
    let path = env.working_dir().join(file);
    // A link is followed, and not replaced.
    let target = path.canonicalize().unwrap_or_else(|_| path.clone());
    let is_stdout = file == Path::new("-");
    if !is_stdout {
        ensure_free(&target)?;
    }
    let cx = open::to_read(env)?;
    let html = fill(&data(&Status::gather(&cx)?)?);
    if is_stdout {
        std::io::stdout().lock().write_all(html.as_bytes())?;
        return Ok(Report::plain(""));
    }
    // Unlike `replace`, this does not pass on an old file's permissions.
    files::replace_derived(&target, html.as_bytes())?;
    let text =
        format!("Wrote {}\nIt holds your rules and notes, so mind where you share or commit it.", path.display());
    Ok(Report::new(text, json!({"path": path.to_string_lossy(), "bytes": html.len()})))
}

/// Only an earlier page, or an empty file, is written over.
fn ensure_free(path: &Path) -> Result<()> {
    let shown = path.display();
    let Ok(found) = path.metadata() else {
        ensure!(path.parent().is_some_and(Path::is_dir), "the folder of {shown} does not exist");
        return Ok(());
    };
    ensure!(found.is_file(), "{shown} is not a regular file; name one, such as tellonce.html, or `-` for stdout");
    let mut head = Vec::new();
    File::open(path)
        .and_then(|file| file.take(1024).read_to_end(&mut head))
        .with_context(|| format!("cannot read {shown}"))?;
    let is_ours =
        head.starts_with(b"<!doctype html>") && String::from_utf8_lossy(&head).contains("<title>tellonce</title>");
    ensure!(head.is_empty() || is_ours, "{shown} holds something else, so it was left alone; name another file");
    Ok(())
}

fn data(status: &Status) -> Result<Value> {
    let cx = status.cx;
    let question = |entry: &Pending| json!({"id": entry.queue_entry_id, "text": queue::put_question(cx, entry)});
    let mut data = json!({
        "written": cx.now,
        "today": status.today,
        "status": status.json(),
        "meaning": mode::meaning(cx.settings.mode),
        "host_names": status.hosts.iter().map(|it| (it.host.name(), it.host.to_string())).collect::<Value>(),
        "days": status.activity.calls,
        "questions": status.pending.iter().map(question).collect::<Value>(),
        "unaccepted": status.unaccepted().map(|it| json!({"id": it.atomic_id, "text": it.description})).collect::<Value>(),
        "rules": rules::all(status)?,
    });
    // The rules are worth seeing even when the database cannot be read.
    data["memory"] = memory::all(cx).unwrap_or_else(|error| json!({"error": format!("{error:#}")}));
    if let Some(loss) = database::loss(&cx.store) {
        data["memory"]["error"] = loss.into();
    }
    Ok(data)
}

fn fill(data: &Value) -> String {
    // With no `<`, nothing in the data can end its element or open a comment.
    let data = data.to_string().replace('<', "\\u003c");
    let page = TEMPLATE.replace("{{nonce}}", &(random_id() + &random_id()));
    // The data last, so that it is never searched for a placeholder.
    page.replace("/*{{style}}*/", STYLE).replace("/*{{script}}*/", SCRIPT).replace("{{data}}", &data)
}
