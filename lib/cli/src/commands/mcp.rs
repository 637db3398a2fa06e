//! `tellonce mcp`: the agent's way to write rules and notes and to do what the user asks of tellonce.
//! It works from inside a sandbox too.

mod caller;
mod manage;
mod notes;
mod review;
mod rules;
mod trial;

use anyhow::Result;
use caller::Caller;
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
use crate::base::environment::Environment;
use crate::proof::{ChangeRule, ForgetRule, SaveRule, WaiveRule, as_yaml};
pub use crate::rules::check::FINGERPRINT_HELP;

/// The whole of a long list would fill the agent's context.
const LISTED_RULES: usize = 100;

/// One tool: its input, and what it does with it.
trait Request: DeserializeOwned + JsonSchema + 'static {
    const NAME: &str;
    const READS_ONLY: bool = false;
    /// It can make a change that cannot be undone.
    const DESTROYS: bool = false;

    /// It keeps or acts on what the user said.
    const KEEPS: bool = false;
    /// The agent needs it without having to search for it.
    const IS_ALWAYS_LOADED: bool = false;
    fn description() -> String;
    fn run(self, caller: &Caller) -> Result<Report>;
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
        "Give a rule a check, in the format of save_rule. Prefer change_rule.".into()
    }

    fn run(self, Caller { env, .. }: &Caller) -> Result<Report> {
        rule::set_fingerprint_by(env, &self.id, &as_yaml(&self.fingerprint), crate::store::wording::Writer::Agent)
    }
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

    fn run(self, Caller { env, .. }: &Caller) -> Result<Report> {
        let mut report = rule::list(env, &rule::Filter::default())?;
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

    fn run(self, Caller { env, .. }: &Caller) -> Result<Report> {
        rule::set(env, &[self.id], self.enforcement.parse()?)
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

    fn run(self, Caller { env, .. }: &Caller) -> Result<Report> {
        super::pending::answer(env, &self.id, self.answer)
    }
}

type Runner = fn(Value, &Caller) -> Result<Report>;

fn offer<R: Request>() -> (Tool, Runner) {
    // Codex runs a tool unasked only with these hints.
    let hints = ToolAnnotations::new().read_only(R::READS_ONLY).destructive(R::DESTROYS).open_world(false);
    let mut tool = Tool::new(R::NAME, R::description(), lean(&schema_for_type::<R>())).with_annotations(hints);
    let always_load = JsonObject::from_iter([("anthropic/alwaysLoad".to_owned(), true.into())]);
    tool.meta = R::IS_ALWAYS_LOADED.then(|| always_load.into());
    let run: Runner = |input, caller| {
        let report = serde_json::from_value::<R>(input)?.run(caller)?;
        if R::KEEPS {
            caller.note_kept();
        }
        Ok(report)
    };
    (tool, run)
}

/// A schema without what tells a model nothing, as every request pays for it. `required` says what may be left out.
fn lean(schema: &JsonObject) -> JsonObject {
    let mut schema = schema.clone();
    schema.retain(|key, _| {
        !["$schema", "title", "format", "minimum", "maximum", "default", "additionalProperties"].contains(&key.as_str())
    });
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
        let input = call.arguments.unwrap_or_default().into();
        let caller = Caller::of(&self.env, &call.name, &input);
        // As a result and not a protocol error, so that the model reads it and can mend its input.
        let result = match run(input, &caller) {
            Ok(report) if report.failure.is_none() => CallToolResult::success(vec![ContentBlock::text(report.text)]),
            Ok(report) => CallToolResult::error(vec![ContentBlock::text(report.text)]),
            Err(error) => {
                let cause = crate::base::redact::redact(&format!("{error:#}"));
                CallToolResult::error(vec![ContentBlock::text(format!("tellonce: {cause}. Nothing was changed."))])
            }
        };
        Ok(result.into())
    }
}

/// Serves on stdin and stdout until the host closes them.
pub fn serve(env: &Environment) -> Result<()> {
    let tools = vec![
        offer::<SaveRule>(),
        offer::<ChangeRule>(),
        offer::<WaiveRule>(),
        offer::<super::memory::NewNote>(),
        offer::<notes::RetireNote>(),
        offer::<notes::ReadNotes>(),
        offer::<notes::ManageNotes>(),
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
