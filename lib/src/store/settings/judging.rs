//! Whether a model is asked, about what, and how often.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::{Mode, Sources};
use crate::base::host::Host;

const DEFAULT_DAILY_CALLS: u32 = 50;
/// The hosts' CLIs name no price. At this rate the Python tool's default cap, 0.50, is ours.
const CALLS_PER_DOLLAR: f64 = 100.0;

#[derive(Clone, Debug, Serialize)]
pub struct Judging {
    /// The judge is switched on. Short of `full` it still needs `rule_ids`.
    pub shadow: bool,
    #[serde(rename = "shadow_rule_ids")]
    pub rule_ids: Vec<String>,
    /// By host. One that is missing uses its default.
    #[serde(rename = "judge_model")]
    pub models: BTreeMap<&'static str, String>,
    #[serde(rename = "judge_timeout_s")]
    pub timeout_s: u64,
    pub confidence_threshold: f64,
    pub rate_limit_hours: f64,
    pub ttl_hours: f64,
    pub alert_rolling_cap: usize,
    pub daily_call_cap: u32,
}

impl Sources<'_> {
    /// `shadow` is what the mode and `PT_SHADOW` say.
    pub(super) fn judging(&mut self, mode: Mode, shadow: bool) -> Judging {
        let is_disabled = self.switch(&["PT_SHADOW_DISABLED", "B5_SHADOW_DISABLED"], "", false);
        let ids = self.lookup(&["PT_SHADOW_RULE_IDS", "B5_SHADOW_RULE_IDS"], "shadow_rule_ids").unwrap_or_default().1;
        // A JSON list splits in the same way.
        let ids = ids.split(|c: char| c.is_whitespace() || ",[]\"".contains(c)).filter(|id| !id.is_empty());
        let usual_cost = f64::from(DEFAULT_DAILY_CALLS) / CALLS_PER_DOLLAR;
        let cost = self.amount(&["PT_DAILY_COST_CAP", "B5_DAILY_COST_CAP"], "", usual_cost, f64::MAX);
        let has_cost_cap = self.lookup(&["PT_DAILY_COST_CAP", "B5_DAILY_COST_CAP"], "").is_some();
        let affordable = (cost * CALLS_PER_DOLLAR).round() as u32;
        let calls = self.number(&["PT_DAILY_CALL_CAP"], "daily_call_cap", affordable);
        Judging {
            shadow: shadow && mode != Mode::Off && !is_disabled,
            rule_ids: ids.map(str::to_lowercase).collect(),
            models: self.models(),
            timeout_s: self.number(&["PT_JUDGE_TIMEOUT"], "judge_timeout_s", 60),
            confidence_threshold: self.amount(
                &["PT_CONFIDENCE_THRESHOLD", "B5_CONFIDENCE_THRESHOLD"],
                "confidence_threshold",
                0.85,
                1.0,
            ),
            rate_limit_hours: self.amount(
                &["PT_RATE_LIMIT_HOURS", "B5_RATE_LIMIT_HOURS"],
                "rate_limit_hours",
                24.0,
                f64::MAX,
            ),
            ttl_hours: self.amount(&["PT_TTL_HOURS", "B5_TTL_HOURS"], "ttl_hours", 24.0, f64::MAX),
            alert_rolling_cap: self.number(&["PT_ALERT_ROLLING_CAP", "B5_ALERT_ROLLING_CAP"], "alert_rolling_cap", 3),
            daily_call_cap: if has_cost_cap { calls.min(affordable) } else { calls },
        }
    }

    fn amount(&mut self, variables: &[&'static str], key: &'static str, default: f64, most: f64) -> f64 {
        let Some((name, value)) = self.lookup(variables, key) else { return default };
        value.trim().parse().ok().filter(|amount| (0.0..=most).contains(amount)).unwrap_or_else(|| {
            let range = if most < f64::MAX { format!("from 0 to {most}") } else { "of 0 or more".to_owned() };
            self.problems.push(format!("{name} is {value:?}, which is not a number {range}; using {default}"));
            default
        })
    }

    /// One name for every host, or a map from hosts to names.
    fn models(&mut self) -> BTreeMap<&'static str, String> {
        let Some((name, value)) = self.lookup(&["PT_JUDGE_MODEL", "B5_JUDGE_MODEL"], "judge_model") else {
            return BTreeMap::new();
        };
        let by_host = serde_json::from_str::<BTreeMap<String, Value>>(&value);
        let pairs: Option<Vec<(Host, &str)>> = match &by_host {
            Ok(map) => map.iter().map(|(host, model)| Some((host.parse().ok()?, model.as_str()?.trim()))).collect(),
            Err(_) => Some(Host::ALL.map(|host| (host, value.trim())).into()),
        };
        // It becomes an argument, and must not be taken for a flag.
        let is_name = |model: &str| model.starts_with(char::is_alphanumeric) && !model.contains(char::is_whitespace);
        let pairs = pairs.filter(|pairs| pairs.iter().all(|(_, model)| is_name(model))).unwrap_or_else(|| {
            self.problems.push(format!(
                "{name} must be a model's name, or a map such as {{\"claude\": \"haiku\"}}; using each host's default"
            ));
            Vec::new()
        });
        pairs.into_iter().map(|(host, model)| (host.name(), model.to_owned())).collect()
    }
}
