//! What the last install put in place, so that `install` and `doctor` can tell a fault from the user's choice.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::layout::Layout;
use super::plan::Plan;
use crate::base::host::Host;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    /// The folder that the binaries were copied from.
    pub source: Option<String>,
    /// Of each binary, in bytes.
    pub sizes: BTreeMap<String, u64>,
    /// Hosts that the user did not want it registered with.
    pub left_out: Vec<Host>,
}

impl Receipt {
    pub fn path(layout: &Layout) -> PathBuf {
        layout.bin().join(".receipt.json")
    }

    /// Empty if there is none.
    pub fn read(layout: &Layout) -> Self {
        fs::read(Self::path(layout)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
    }

    pub fn write(&self, layout: &Layout) -> Result<Plan> {
        let mut plan = Plan::default();
        plan.write_if_different(Self::path(layout), serde_json::to_string_pretty(self)? + "\n");
        Ok(plan)
    }
}
