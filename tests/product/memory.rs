//! Notes and sessions.

mod bad_input;
mod commands;
mod hooks;
mod sessions;
mod staying_true;

use serde_json::{Value, json};

use crate::scratch::{Answer, Scratch, Session};

const DECISION: &str =
    "We decided to keep carts in Redis rather than Postgres, because abandoned carts expire by themselves.";

impl Scratch {
    fn memory(&self, arguments: &[&str]) -> Value {
        self.json(&[&["memory"], arguments].concat())
    }

    pub fn note(&self, text: &str, options: &[&str]) -> i64 {
        self.memory(&[&["save", text], options].concat())["id"].as_i64().unwrap()
    }

    fn found(&self, query: &str, options: &[&str]) -> Vec<i64> {
        ids(&self.memory(&[&["search", query], options].concat()))
    }

    pub fn notes(&self) -> Vec<Value> {
        self.memory(&["export"])["memories"].as_array().unwrap().clone()
    }

    pub fn import_notes(&self, memories: Value) -> Value {
        self.put("notes.json", json!({"memories": memories}).to_string());
        self.memory(&["import", "notes.json"])
    }

    fn set_clock(&mut self, day: &str) {
        self.variables.push(("TELLONCE_NOW", format!("{day}T12:00:00Z")));
    }
}

impl Session<'_> {
    fn record(&self, reply: &str) -> Answer {
        self.stop_at("record-session", reply, false)
    }

    fn close(&self) {
        assert!(self.hook("record-session", "SessionEnd", json!({"reason": "other"})).is_silent());
    }
}

fn ids(notes: &Value) -> Vec<i64> {
    notes.as_array().unwrap().iter().filter_map(|note| note["id"].as_i64()).collect()
}
