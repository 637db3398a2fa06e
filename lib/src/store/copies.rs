//! What `reset` copied before it removed it. Each copy is laid out like the store.

use std::path::PathBuf;

use anyhow::Result;
use walkdir::WalkDir;

use super::Store;
use crate::base::files;

const PREFIX: &str = "reset-";

impl Store {
    /// A folder that does not exist yet.
    pub fn place_for_copy(&self, time: &str) -> Option<PathBuf> {
        (1..).map(|n| self.root.join("backups").join(format!("{PREFIX}{time}-{n}"))).find(|folder| !folder.exists())
    }

    pub fn copies(&self) -> Vec<Self> {
        let entries = WalkDir::new(self.root.join("backups")).min_depth(1).max_depth(1).into_iter().flatten();
        let copies = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX));
        copies.map(|entry| Self { root: entry.into_path(), held: Default::default(), ..self.clone() }).collect()
    }

    /// Takes out a rule's file, and the lines of logs and tables of contents that hold one of its `traces`.
    pub fn scrub_copies(&self, id: &str, traces: &[String]) -> Result<()> {
        for entry in self.copies().iter().flat_map(|copy| WalkDir::new(&copy.root)).flatten() {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
            let Ok(text) = files::read_text(path, u64::from(u32::MAX)) else { continue };
            if name == "MEMORY.md" || name.ends_with(".jsonl") {
                let is_other = |line: &&str| !traces.iter().any(|trace| line.contains(trace));
                files::replace(path, text.split_inclusive('\n').filter(is_other).collect::<String>().as_bytes())?;
            } else if crate::base::frontmatter::Document::parse(&text).word("atomic_id").as_deref() == Some(id) {
                files::remove_if_present(path)?;
            }
        }
        Ok(())
    }
}
