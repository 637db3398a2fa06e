//! Our handlers in a host's file of hooks, which holds other tools' too.
//!
//! Codex ties the user's trust to a handler's position. So ours are updated where they stand, and new ones go last.

use anyhow::{Context, Result};
use serde_json::Value;

use super::handlers::{handlers, is_ours};
use super::settings_file::{remove_entry, section};
use crate::base::jsonc::Object;

/// Makes our handlers in `file` those of `wanted`.
pub fn put(file: &mut Object, wanted: &Value) -> Result<()> {
    let wanted = wanted["hooks"].as_object().context("the hook template has no events")?;
    for (event, template) in wanted {
        let groups = section(file, "hooks")?.entry(event).or_insert_with(|| Value::Array(Vec::new()));
        let groups = groups.as_array_mut().with_context(|| format!("\"{event}\" is not a list"))?;
        let mut next = 0;
        for group in template.as_array().into_iter().flatten() {
            next += groups[next..].iter().position(has_ours).unwrap_or(groups.len() - next);
            match groups.get_mut(next) {
                Some(ours) => update_group(ours, group),
                None => groups.push(group.clone()),
            }
            next += 1;
        }
        let mut later = groups.split_off(next);
        remove_from_groups(&mut later);
        groups.append(&mut later);
    }
    remove_from_events(file, |event| !wanted.contains_key(event));
    Ok(())
}

pub fn remove(file: &mut Object) {
    remove_from_events(file, |_| true);
}

pub fn are_present(file: &Object) -> bool {
    events(file).flat_map(|(_, groups)| groups).any(has_ours)
}

fn update_group(group: &mut Value, wanted: &Value) {
    if handlers(group).all(is_ours) {
        *group = wanted.clone();
    } else if let Some(shared) = group["hooks"].as_array_mut() {
        // The user put a handler of their own into our group, so its matcher is theirs too.
        let mut ours = handlers(wanted).cloned();
        *shared = shared.drain(..).filter_map(|old| if is_ours(&old) { ours.next() } else { Some(old) }).collect();
        shared.extend(ours);
    }
}

fn remove_from_events(file: &mut Object, is_chosen: impl Fn(&str) -> bool) {
    let chosen = events(file).filter(|(event, groups)| is_chosen(event) && groups.iter().any(has_ours));
    for event in chosen.map(|(event, _)| event.clone()).collect::<Vec<_>>() {
        if let Some(groups) = file["hooks"][&event].as_array_mut() {
            remove_from_groups(groups);
            if groups.is_empty() {
                remove_entry(file, "hooks", &event);
            }
        }
    }
}

fn remove_from_groups(groups: &mut Vec<Value>) {
    groups.retain(|group| !(has_ours(group) && handlers(group).all(is_ours)));
    for handlers in groups.iter_mut().filter_map(|group| group.get_mut("hooks")?.as_array_mut()) {
        handlers.retain(|handler| !is_ours(handler));
    }
}

fn events(file: &Object) -> impl Iterator<Item = (&String, &Vec<Value>)> {
    let events = file.get("hooks").and_then(Value::as_object).into_iter().flatten();
    events.filter_map(|(event, groups)| Some((event, groups.as_array()?)))
}

fn has_ours(group: &Value) -> bool {
    handlers(group).any(is_ours)
}
