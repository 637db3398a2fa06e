//! What each way of registering with a host can do.

use std::path::PathBuf;

use anyhow::Result;

use super::layout::Layout;
use super::own::Own;
use super::plan::Plan;
use super::plugin::Plugin;
use super::settings_file::SettingsFile;
use super::trusted::Trusted;
use crate::base::host::Host;
use crate::hosts::setup::Registration;

pub trait Registrar {
    fn register(&self) -> Result<Plan>;
    fn unregister(&self) -> Result<Plan>;
    fn is_registered(&self) -> Result<bool>;
    /// The file of the host's that registers us.
    fn settings_file(&self) -> Result<SettingsFile>;
    /// The file that lists our hooks.
    fn hooks_file(&self) -> Result<SettingsFile>;
    fn server_command(&self) -> Result<Option<Vec<String>>>;
    /// The store whose binaries the host runs.
    fn registered_store(&self) -> Option<PathBuf>;
    fn has_marketplace_plugin(&self) -> Result<bool>;

    /// Whether the user has us on or off, if the settings have a switch for that.
    fn switch(&self) -> Result<Option<bool>> {
        Ok(None)
    }

    fn has_python_tool(&self) -> Result<bool> {
        Ok(false)
    }
}

pub fn registrar<'a>(layout: &'a Layout, host: Host) -> Box<dyn Registrar + 'a> {
    match host.setup().registration {
        Registration::Plugin(part) => Box::new(Plugin { layout, host, part }),
        Registration::Own(files) => Box::new(Own { layout, host, files }),
        Registration::Trusted => Box::new(Trusted { layout, host }),
    }
}

pub fn needs_trust(host: Host) -> bool {
    matches!(host.setup().registration, Registration::Trusted)
}
