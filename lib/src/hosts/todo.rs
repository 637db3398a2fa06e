//! The to-do lists that hosts keep for their agents.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::wire::string;
use crate::base::redact::redact;
use crate::base::text::clip;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Todo {
    /// Empty where the list is always written whole.
    pub id: String,
    pub text: String,
    pub done: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TodoChange {
    Replace(Vec<Todo>),
    Add(Todo),
    Mark { id: String, done: bool },
    Remove { id: String },
}

/// What a finished tool call did to the list, redacted.
pub(super) fn decode(payload: &Value) -> Option<TodoChange> {
    let input = &payload["tool_input"];
    let todo = |item: &Value, key: &str| {
        let text = clip(&redact(&string(item, key)?), 200);
        Some(Todo { id: String::new(), text, done: item["status"] == "completed" })
    };
    let whole = |list: &str, key: &str| {
        Some(TodoChange::Replace(input[list].as_array()?.iter().take(200).filter_map(|it| todo(it, key)).collect()))
    };
    match payload["tool_name"].as_str()? {
        "TodoWrite" | "todowrite" | "todo_write" => whole("todos", "content"),
        "write_todos" => whole("todos", "description"),
        "update_plan" => whole("plan", "step"),
        "TaskCreate" => Some(TodoChange::Add(Todo {
            id: string(&payload["tool_response"]["task"], "id")?,
            ..todo(input, "subject")?
        })),
        "TaskUpdate" => Some(match (string(input, "taskId")?, input["status"].as_str()?) {
            (id, "deleted") => TodoChange::Remove { id },
            (id, status) => TodoChange::Mark { id, done: status == "completed" },
        }),
        _ => None,
    }
}
