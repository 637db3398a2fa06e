//! What a user asks for in chat besides single rules: to see how things stand, to tidy up, to switch the mode.

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Caller, Request};
use crate::commands::{Report, audit, dashboard, import, mode, pending, rule, show, status, undo};
use crate::store::settings::{Mode, Switch};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Subject {
    Status,
    Why,
    Rule,
    Pending,
    Learned,
    Audit,
    Review,
    Format,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Show {
    what: Subject,
    id: Option<String>,
}

impl Request for Show {
    const NAME: &str = "show";
    const READS_ONLY: bool = true;

    fn description() -> String {
        "Show tellonce's status, why the last call was blocked, one rule, the rules to tidy up (review), faults in their \
        files (audit), or the whole format of a fingerprint.".into()
    }

    fn run(self, Caller { env, .. }: &Caller) -> Result<Report> {
        match self.what {
            Subject::Status => dashboard::dashboard(env),
            Subject::Why => status::why(env),
            Subject::Rule => rule::show(env, &self.id.context("a rule needs `id`")?),
            Subject::Pending => pending::list(env),
            Subject::Learned => show::show(env),
            Subject::Audit => audit::audit(env, false),
            Subject::Review => super::review::review(env, self.id.as_deref()),
            Subject::Format => Ok(Report::plain(super::FINGERPRINT_HELP)),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
enum Change {
    Mend,
    Undo,
    Redo,
    Accept,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ManageRules {
    command: Change,
}

impl Request for ManageRules {
    const NAME: &str = "manage_rules";

    fn description() -> String {
        "Mend what the audit can, undo or redo the last change, or let imported checks block (accept). Only when the user has asked for that.".into()
    }

    fn run(self, Caller { env, .. }: &Caller) -> Result<Report> {
        match self.command {
            Change::Mend => audit::audit(env, true),
            Change::Undo => undo::undo(env, false),
            Change::Redo => undo::redo(env, false),
            Change::Accept => import::accept(env, &[], false),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SetMode {
    #[schemars(extend("enum" = ["observe", "enforce", "off"]))]
    mode: String,
    only_this_project: Option<bool>,
}

impl Request for SetMode {
    const NAME: &str = "set_mode";

    fn description() -> String {
        "Switch tellonce's mode. Only when the user has asked for that.".into()
    }

    fn run(self, Caller { env, .. }: &Caller) -> Result<Report> {
        let wanted: Mode = self.mode.parse()?;
        // Hosts may run this tool unasked, also where no hook guards it.
        ensure!(wanted != Mode::Full, "`full` sends turns to a model on the user's account, so run `pt-mode full`");
        mode::mode(env, Some(Switch::To(wanted)), self.only_this_project == Some(true))
    }
}
