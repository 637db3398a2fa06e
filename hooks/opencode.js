// Written by `tellonce install`, which replaces any edits. It passes OpenCode's events on to tellonce's hooks.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";

const SETUP_FILE = "SETUP_FILE";

// OpenCode denies a tool at any exception, so only a denial may leave a hook.
const safely =
  (work) =>
  async (...given) => {
    try {
      return await work(...given);
    } catch {}
  };

export const Tellonce = async ({ client, directory }) => {
  const setup = await safely(() => JSON.parse(readFileSync(SETUP_FILE, "utf8")))();
  if (!setup) return {};
  const sessions = new Map();
  let config = {};

  const known = async (id) => {
    if (!sessions.has(id)) {
      const found = await safely(() => client.session.get({ path: { id } }))();
      sessions.set(id, { id, parent: found?.data?.parentID });
    }
    return sessions.get(id);
  };

  // Not in the background: `opencode run` waits for no event's handler.
  const tell = async (hook, id, given) => {
    const session = await known(id);
    let root = session;
    for (let depth = 0; root.parent && depth < 16; depth++) root = await known(root.parent);
    const servers = Object.keys(config.mcp ?? {});
    const input = JSON.stringify({ opencode_hook: hook, directory, root: root.id, session, servers, ...given });
    const answers = [];
    for (const { command, args, timeout } of setup.hooks[hook] ?? []) {
      const options = { input, cwd: directory, env: { ...process.env, ...setup.env }, timeout: timeout * 1000 };
      const run = () => spawnSync(command, args, { ...options, encoding: "utf8", windowsHide: true });
      answers.push((await safely(() => JSON.parse(run().stdout))()) ?? {});
    }
    const all = (key) => answers.flatMap((answer) => answer[key] ?? []).join("\n");
    if (all("notice")) safely(() => client.tui.showToast({ body: { message: all("notice"), variant: "info" } }))();
    return { context: all("context"), denial: all("denial"), sendBack: all("sendBack") };
  };

  return {
    config: safely((given) => {
      const { command, args } = setup.mcpServers.tellonce;
      config = given;
      (config.mcp ??= {}).tellonce ??= { type: "local", command: [command, ...args], environment: setup.env };
    }),

    "command.execute.before": safely(async (input) => {
      (await known(input.sessionID)).isCommand = true;
    }),

    "chat.message": safely(async (input, output) => {
      const session = await known(input.sessionID);
      const hooks = session.hasStarted ? ["chat.message"] : ["session.start", "chat.message"];
      session.hasStarted = true;
      // Sending it back must not switch from planning to building, or to another model.
      session.choice = { agent: output.message.agent, model: output.message.model };
      for (const hook of hooks) {
        const { context } = await tell(hook, session.id, { input, output });
        const last = output.parts.at(-1);
        const place = { id: `${last.id}t`, sessionID: last.sessionID, messageID: last.messageID };
        if (context) output.parts.push({ ...place, type: "text", text: context, synthetic: true });
      }
      session.isCommand = session.hasFailed = false;
      session.reply = undefined;
    }),

    "tool.execute.before": async (input, output) => {
      const answer = await safely(() => tell("tool.execute.before", input.sessionID, { input, output }))();
      if (answer?.denial) throw new Error(answer.denial);
    },

    "tool.execute.after": safely(async (input, output) => {
      // The rest may be whole files and pictures.
      const result = { output: output.output, metadata: { exit: output.metadata?.exit }, isError: output.isError };
      const { context } = await tell("tool.execute.after", input.sessionID, { input, output: result });
      if (context && output.content) output.content.push({ type: "text", text: context });
      else if (context) output.output += `\n\n${context}`;
    }),

    "experimental.text.complete": safely(async (input, output) => {
      (await known(input.sessionID)).reply = output.text;
    }),

    event: safely(async ({ event: { type, properties } }) => {
      const id = properties.sessionID;
      if (type === "session.created") sessions.set(id, { id, parent: properties.info.parentID, isNew: true });
      if (type === "session.error" && id) (await known(id)).hasFailed = true;
      if (type === "session.compacted") await tell(type, id, {});
      if (type !== "session.idle" || !sessions.get(id)?.hasStarted) return;
      const { sendBack } = await tell(type, id, {});
      const session = await known(id);
      session.wasSentBack = Boolean(sendBack);
      if (!sendBack) return;
      const parts = [{ type: "text", text: sendBack, synthetic: true }];
      await client.session.promptAsync({ path: { id }, body: { ...session.choice, parts } });
    }),
  };
};
