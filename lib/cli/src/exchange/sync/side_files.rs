//! Moves fingerprints from `fingerprints.yaml` and `fingerprints.user.yaml` into their rules. Those files go by id,
//! so after a sync an entry could stand for another machine's rule.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use super::side::Side;
use crate::base::{redact, yaml};
use crate::store::python::fingerprints::{SIDE_FILES, SideFingerprints, from_side_file};
use crate::store::transaction::Transaction;

/// Returns a note for each file that it changes.
pub fn fold(transaction: &mut Transaction, folder: &Path, ours: &mut Side) -> Result<Vec<String>> {
    let SideFingerprints { shipped, user, .. } = SideFingerprints::read(folder);
    let mut notes = Vec::new();
    for (name, mut entries) in SIDE_FILES.into_iter().zip([shipped, user]).filter(|(_, entries)| !entries.is_empty()) {
        let count = entries.len();
        for (_, entry) in ours.rules.iter_mut().filter(|(uid, _)| ours.sources[*uid].0.parent() == Some(folder)) {
            let Some(Ok(fingerprint)) = entries.get(&entry.id()).map(from_side_file) else { continue };
            let written = yaml::write(&fingerprint);
            if redact::redact(&written) != written {
                continue;
            }
            // The user's file beats a rule's own fingerprint, which beats the other file.
            if name == SIDE_FILES[1] || entry.document.text("fingerprint").is_none() {
                entry.document.set("fingerprint", &fingerprint);
            }
            entries.remove(&entry.id());
        }
        if entries.len() < count {
            let (path, backup) = (folder.join(name), folder.join(format!("{name}.before-sync")));
            let texts = [transaction.read(&backup)?, transaction.read(&path)?];
            transaction.write(&backup, texts.into_iter().flatten().collect::<Vec<_>>().join("\n---\n"))?;
            transaction.write(&path, yaml::write(&BTreeMap::from([("fingerprints", entries)])))?;
            notes.push(format!(
                "The fingerprints in {} are now in their rules; the old file is {}.",
                name,
                backup.display()
            ));
        }
    }
    Ok(notes)
}
