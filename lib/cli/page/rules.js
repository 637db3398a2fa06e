// Each rule, with the user's words, its check, its history and the calls that it stopped.

const isActive = (rule) => rule.effect !== null;
const isEnforced = (rule) => ["block", "ask"].includes(rule.treatment);
const RULE_FILTERS = {
  Active: isActive,
  Enforced: isEnforced,
  Reminders: (rule) => isActive(rule) && !isEnforced(rule),
  Retired: (rule) => !isActive(rule),
  All: () => true,
};
const VERDICTS = {
  block: ["stopped", "Blocked"],
  ask: ["stopped", "You were asked"],
  would_block: ["would", "Would have been blocked"],
  warn: ["warned", "Warned"],
  streak_bypass: ["warned", "Let through after several blocks"],
  unmet: ["warned", "Still broken when the turn ended"],
  waived: ["warned", "Waived by you"],
};

function rulesView() {
  if (!data.rules.length) {
    return { node: empty("No rules yet", "Correct your agent (“use uv, not pip”), or run `tellonce import`.") };
  }
  const lately = new Map(data.rules.map((rule) => [rule, totalOf(rule.days, MONTH)]));
  const newest = (one, other) => (one.created < other.created) - (one.created > other.created);
  const orders = {
    "Most broken": (one, other) => lately.get(other) - lately.get(one) || newest(one, other),
    Newest: newest,
  };
  const [filter, order] = [select("Show", Object.keys(RULE_FILTERS)), select("Order", Object.keys(orders))];
  const { node, input, refresh } = browser({
    items: data.rules.toReversed(),
    noun: "rule",
    textOf: (rule) => [rule.id, rule.text, rule.words, rule.check, rule.domain, rule.scope],
    draw: (rule) => ruleRow(rule, lately.get(rule)),
    controls: [filter, order],
    arrange: (found, query) => {
      // An id finds its own rule first, and then those that mention it.
      const byId = (one, other) => (other.id === query) - (one.id === query);
      return found.filter(RULE_FILTERS[filter.value]).sort((...pair) => byId(...pair) || orders[order.value](...pair));
    },
  });
  const open = (id) => {
    [input.value, filter.value] = [id, "All"];
    refresh();
    node.querySelector("summary")?.click();
    node.querySelector("summary")?.focus();
  };
  return { node, open };
}

function ruleRow(rule, lately) {
  const about = el("span.faint", `${rule.id} · ${rule.scope}`, rule.created && el("span.created", ` · ${rule.created}`));
  const summary = el(
    "summary",
    el(`span.badge.is-${rule.treatment}`, rule.treatment),
    el("span.rule-name", el("span.clamp", prose(rule.text)), about),
    lately > 0 && [sparkline(rule.days, MONTH), el("b", number(lately))],
  );
  const details = el("details.rule", summary);
  details.addEventListener("toggle", () => details.append(ruleDetails(rule)), { once: true });
  return details;
}

function ruleDetails(rule) {
  const part = (title, ...children) => el("section", el("h3", title), children);
  const links = (ids) => ids.map((id) => [link("rules", id, id), " "]);
  const labelled = rule.words.map((text) => /^(Why|How to apply): (.*)/s.exec(text));
  const [said = rule.text, ...rest] = rule.words.filter((_, at) => !labelled[at]);
  const words = [el("blockquote", prose(said)), rest.map((text) => el("p.lines", prose(text)))];
  const about = facts([
    ...labelled.filter(Boolean).map(([, label, text]) => [label, prose(text)]),
    ["When", rule.condition],
    ["From", rule.source],
    ["Replaces", links(rule.supersedes)],
    ["Replaced by", links(rule.superseded_by)],
  ]);
  const history = (rule.history ?? []).map((entry) => eventRow("warned", entry.what, entry));
  if (rule.created && !rule.history?.some((entry) => entry.what === "Saved")) {
    history.push(el("div.event", el("p", el("i.dot"), el("b", "Created"), " ", el("span.faint", rule.created))));
  }
  const calls = rule.calls ?? [];
  const ever = sum(Object.values(rule.days ?? {}).flatMap((tally) => SERIES.map((series) => series.of(tally))));
  const isOwn = rule.scope !== "team" && !rule.source;
  return el(
    "div.rule-body",
    el(
      "div.stack",
      part(isOwn ? "Your words" : "Its words", words, about),
      part("Check", el("p", prose(rule.effect ?? `None: the rule is ${rule.treatment}.`)), rule.check && el("pre", rule.check)),
      history.length > 0 && part("History", listOf(history, (row) => row, 4)),
      isActive(rule) && el("p.faint", "To drop it: ", el("code", `tellonce rule forget ${rule.id}`)),
    ),
    part(
      "Calls that broke it",
      totalOf(rule.days, MONTH) > 0 && chart(rule.days, MONTH),
      calls.length ? listOf(calls, (call) => eventRow(...VERDICTS[call.what], call), 6) : el("p.faint", "None so far."),
      ever > calls.length && el("p.faint", `${number(ever)} in all; this page holds the latest ${calls.length}.`),
    ),
  );
}

function eventRow(tone, title, { time, host, words }) {
  const when = el("span.faint", moment(time), host && ` · ${hostName(host)}`);
  return el("div.event", el("p", el(`i.dot.${tone}`), el("b", title), " ", when), words && el("p", prose(words)));
}

