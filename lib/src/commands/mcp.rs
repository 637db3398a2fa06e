//! `tellonce mcp`: the agent's way to write rules and notes and to do what the user asks of tellonce.
//! It works from inside a sandbox too.

mod manage;
mod notes;

use anyhow::{Result, bail};
use rmcp::handler::server::common::schema_for_type;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, JsonObject, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Report, rule};
pub use crate::check::FINGERPRINT_HELP;
use crate::environment::Environment;
use crate::yaml;

/// The whole of a long list would fill the agent's context.
const LISTED_RULES: usize = 100;

/// One tool: its input, and what it does with it.
trait Request: DeserializeOwned + JsonSchema + 'static {
    const NAME: &str;
    const READS_ONLY: bool = false;
    /// It can make a change that cannot be undone.
    const DESTROYS: bool = false;

    fn description() -> String;
    fn run(self, env: &Environment) -> Result<Report>;
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SaveRule {
    /// The rule as one line that a reader with no context could act on, in the user's words where possible.
    text: String,
    /// Why the user wants it.
    reason: Option<String>,
    /// Holds in all the user's projects.
    everywhere: Option<bool>,
    /// You inferred it and the user did not say it. It then only warns until they confirm it.
    unsure: Option<bool>,
    /// YAML, in the format of set_fingerprint. Without it, a check is compiled from the text if possible.
    #[schemars(with = "Option<String>")]
    fingerprint: Option<Value>,
}

impl Request for SaveRule {
    const NAME: &str = "save_rule";

    fn description() -> String {
        "Save a lasting preference of the user's that the hooks have not recorded. Tell the user the line that comes back.".into()
    }

    fn run(self, env: &Environment) -> Result<Report> {
        let (everywhere, unsure) = (self.everywhere == Some(true), self.unsure == Some(true));
        let fingerprint = self.fingerprint.map(as_yaml).filter(|source| !source.trim().is_empty());
        rule::add(env, &rule::NewRule { text: self.text, reason: self.reason, everywhere, unsure, fingerprint })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SetFingerprint {
    /// The rule's id, such as tool-pref-001.
    id: String,
    /// YAML.
    #[schemars(with = "String")]
    fingerprint: Value,
}

impl Request for SetFingerprint {
    const NAME: &str = "set_fingerprint";

    fn description() -> String {
        format!("Give a rule a check. Check no more than the user asked for.\n\n{FINGERPRINT_HELP}")
    }

    fn run(self, env: &Environment) -> Result<Report> {
        rule::set_fingerprint(env, &self.id, &as_yaml(self.fingerprint))
    }
}

/// Models also send the fingerprint as an object.
fn as_yaml(fingerprint: Value) -> String {
    fingerprint.as_str().map_or_else(|| yaml::write(&fingerprint), str::to_owned)
}

#[derive(Deserialize, JsonSchema)]
struct ListRules {
    /// Only those with this word.
    about: Option<String>,
}

impl Request for ListRules {
    const NAME: &str = "list_rules";
    const READS_ONLY: bool = true;

    fn description() -> String {
        "List the user's active rules for this project, with their ids.".into()
    }

    fn run(self, env: &Environment) -> Result<Report> {
        let mut report = rule::list(env, false)?;
        let word = self.about.unwrap_or_default().trim().to_lowercase();
        let mut lines = report.text.lines();
        let heading = lines.next();
        let mut found = lines.filter(|line| line.to_lowercase().contains(&word));
        let listed: Vec<&str> = heading.into_iter().chain(found.by_ref().take(LISTED_RULES)).collect();
        let rest = match found.count() {
            0 if listed.len() == 1 && !word.is_empty() => "\nNo rule has that word.".to_owned(),
            0 => String::new(),
            more => format!("\nAnd {more} more; `about` narrows the list."),
        };
        report.text = listed.join("\n") + &rest;
        Ok(report)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ForgetRule {
    id: String,
}

impl Request for ForgetRule {
    const NAME: &str = "forget_rule";

    fn description() -> String {
        "Archive a rule. Only when the user has asked for that.".into()
    }

    fn run(self, env: &Environment) -> Result<Report> {
        rule::forget(env, &self.id, false, |matches| bail!("name one rule by its id:\n{matches}"))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SetEnforcement {
    id: String,
    #[schemars(extend("enum" = ["block", "ask", "warn", "off"]))]
    enforcement: String,
}

impl Request for SetEnforcement {
    const NAME: &str = "set_enforcement";

    fn description() -> String {
        "Set what happens when a rule is broken. Only when the user has asked for that.".into()
    }

    fn run(self, env: &Environment) -> Result<Report> {
        rule::set(env, &self.id, self.enforcement.parse()?)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AnswerPending {
    /// The question's id, such as p1, or that of a rule from other projects to accept in this one.
    id: String,
    #[schemars(with = "String", extend("enum" = ["accept", "dismiss", "merge", "supersede", "keep"]))]
    answer: super::Answer,
}

impl Request for AnswerPending {
    const NAME: &str = "answer_pending";

    fn description() -> String {
        "Pass on the user's answer to a question of tellonce's. Never choose for them. A new rule that may conflict \
         with an old one: merge, supersede or keep (both). Any other: accept or dismiss."
            .into()
    }

    fn run(self, env: &Environment) -> Result<Report> {
        super::pending::answer(env, &self.id, self.answer)
    }
}

type Runner = fn(Value, &Environment) -> Result<Report>;

fn offer<R: Request>() -> (Tool, Runner) {
    // Codex runs a tool unasked only with these hints.
    let hints = ToolAnnotations::new().read_only(R::READS_ONLY).destructive(R::DESTROYS).open_world(false);
    let tool = Tool::new(R::NAME, R::description(), lean(&schema_for_type::<R>())).with_annotations(hints);
    (tool, |input, env| serde_json::from_value::<R>(input)?.run(env))
}

/// A schema without what tells a model nothing, as every request pays for it. `required` says what may be left out.
fn lean(schema: &JsonObject) -> JsonObject {
    let mut schema = schema.clone();
    schema.retain(|key, _| !["$schema", "title", "format", "minimum", "maximum", "default"].contains(&key.as_str()));
    if let Some(kind) = schema.get_mut("type")
        && let Some([only, _null]) = kind.as_array().map(Vec::as_slice)
    {
        *kind = only.clone();
    }
    for field in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flat_map(|it| it.values_mut())
    {
        *field = field.as_object().map_or_else(|| field.clone(), |field| lean(field).into());
    }
    schema
}

struct Server {
    env: Environment,
    tools: Vec<(Tool, Runner)>,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let config = ServerConfig::new(ServerCapabilities::builder().enable_tools().build());
        config.with_server_info(Implementation::new("tellonce", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(|(tool, _)| tool.clone()).collect()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some((_, run)) = self.tools.iter().find(|(tool, _)| tool.name == call.name) else {
            return Err(ErrorData::invalid_params(format!("there is no tool {}", call.name), None));
        };
        // As a result and not a protocol error, so that the model reads it and can mend its input.
        let result = match run(call.arguments.unwrap_or_default().into(), &self.env) {
            Ok(report) => CallToolResult::success(vec![ContentBlock::text(report.text)]),
            Err(error) => {
                CallToolResult::error(vec![ContentBlock::text(format!("tellonce: {error:#}. Nothing was changed."))])
            }
        };
        Ok(result.into())
    }
}

/// Serves on stdin and stdout until the host closes them.
pub fn serve(env: &Environment) -> Result<()> {
    let tools = vec![
        offer::<super::memory::NewNote>(),
        offer::<notes::ReadNotes>(),
        offer::<notes::ManageNotes>(),
        offer::<SaveRule>(),
        offer::<SetFingerprint>(),
        offer::<ListRules>(),
        offer::<ForgetRule>(),
        offer::<SetEnforcement>(),
        offer::<AnswerPending>(),
        offer::<manage::Show>(),
        offer::<manage::ManageRules>(),
        offer::<manage::SetMode>(),
    ];
    let server = Server { env: env.clone(), tools };
    tokio::runtime::Builder::new_current_thread().enable_time().build()?.block_on(async {
        server.serve(rmcp::transport::stdio()).await?.waiting().await?;
        Ok(())
    })
}
