//! Counts of notes.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;

use super::Notebook;
use super::note::Note;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    /// The active notes, which are all that the other counts but `by_status` cover.
    pub total: u32,
    pub by_type: BTreeMap<String, u32>,
    pub by_importance: BTreeMap<String, u32>,
    pub by_month: BTreeMap<String, u32>,
    pub by_status: BTreeMap<String, u32>,
    pub most_used: Vec<Note>,
}

impl Notebook<'_> {
    pub fn stats(&self, every_project: bool, since: Option<DateTime<Utc>>) -> Result<Stats> {
        let values = (Some(self.project).filter(|_| !every_project), since.map(|since| since.timestamp()));
        let any = "WHERE coalesce(project = ?1, 1) AND coalesce(updated >= ?2, 1)";
        let active = format!("{any} AND status = 'active'");
        let count = |group: &str, clauses: &str| -> Result<BTreeMap<String, u32>> {
            let mut statement =
                self.db.prepare(&format!("SELECT {group}, count(*) FROM notes {clauses} GROUP BY 1"))?;
            Ok(statement.query_map(values, |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_, _>>()?)
        };
        let by_type = count("type", &active)?;
        Ok(Stats {
            total: by_type.values().sum(),
            by_type,
            by_importance: count("importance", &active)?,
            by_month: count("coalesce(strftime('%Y-%m', created, 'unixepoch'), '')", &active)?,
            by_status: count("status", any)?,
            most_used: self.select(&format!("{active} AND uses > 0 ORDER BY uses DESC, id DESC LIMIT 5"), values)?,
        })
    }
}
