// Each rule, with the user's words, its check, its history and the calls that it stopped.

data.rules.forEach((rule) => Object.assign(rule, rule.story));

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

const WRITERS = {
  compiler: "tellonce, from the words alone",
  agent: "your agent",
  user: "you",
  model: "your host's model",
  repository: "the repository",
};

const markOf = (rule) => rule.mark && [el("span.badge.is-warn", rule.mark), " "];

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
  let isChosen = false;
  set(filter, { oninput: () => (isChosen = true) });
  const { node, input, refresh } = browser({
    items: data.rules.toReversed(),
    noun: "rule",
    textOf: (rule) => [rule.id, rule.text, rule.words, rule.labelled, rule.check, rule.domain, rule.scope, rule.mark, rule.stopped],
    draw: (rule) => ruleRow(rule, lately.get(rule)),
    controls: [filter, order],
    arrange: (found, query) => {
      // An id finds its own rule first, and then those that mention it.
      const byId = (one, other) => (other.id === query) - (one.id === query);
      // A search is of all rules, unless the user has chosen some.
      if (!isChosen) filter.value = query.trim() ? "All" : "Active";
      const byState = (one, other) => isActive(other) - isActive(one);
      const compare = (...pair) => byId(...pair) || byState(...pair) || orders[order.value](...pair);
      return found.filter(RULE_FILTERS[filter.value]).sort(compare);
    },
  });
  // The address names the rule that was opened last, for as long as it is open.
  const keepAddress = ({ target }) => {
    const shown = target.matches(".rule[open]") ? target : node.querySelector(".rule[open]");
    if (node.isConnected) history.replaceState(null, "", addressOf("rules", shown?.dataset.id));
  };
  node.addEventListener("toggle", keepAddress, true);
  node.addEventListener("input", keepAddress);
  const open = (id) => {
    if (!data.rules.some((rule) => rule.id === id)) return false;
    input.value = id;
    refresh();
    node.querySelector("summary").click();
    node.querySelector("summary").focus();
    return true;
  };
  return { node, open };
}

function ruleRow(rule, lately) {
  const about = el(
    "span.faint",
    isActive(rule) && markOf(rule),
    `${rule.id} · ${rule.scope}`,
    rule.created && el("span.created", ` · ${rule.created}`),
    rule.trend.ever > 0 && ` · ${weekOf(rule)}`,
  );
  const summary = el(
    "summary",
    el(`span.badge.is-${rule.treatment}`, isActive(rule) ? rule.treatment : rule.mark),
    el("span.rule-name", el("span.clamp", prose(rule.text)), about),
    lately > 0 && [sparkline(rule.days, MONTH), el("b", number(lately))],
  );
  const details = set(el("details.rule", summary), { "data-id": rule.id });
  details.addEventListener("toggle", () => details.append(ruleDetails(rule)), { once: true });
  return details;
}

function ruleDetails(rule) {
  const part = (title, ...children) => el("section", el("h3", title), children);
  const links = (ids) => ids.map((id) => [link("rules", id, id), " "]);
  const words = el("blockquote", prose(rule.words));
  const about = facts([
    ...rule.labelled.map(([label, text]) => [label, prose(text)]),
    ["When", rule.condition],
    ["From", rule.source],
    ["Replaces", links(rule.supersedes)],
    ["Replaced by", links(rule.superseded_by)],
  ]);
  const events = (rule.history ?? []).map((entry) => eventRow("warned", entry.what, entry));
  // The logs forget, and know nothing of an edit by hand. The files still tell these.
  const lacks = (opening) => !rule.history?.some((entry) => entry.what.startsWith(opening));
  const undated = (what, day) => el("div.event", el("p", el("i.dot"), el("b", what), " ", el("span.faint", day)));
  const [successor] = rule.superseded_by;
  if (successor && lacks("Replaced")) events.unshift(undated(`Replaced by ${successor}`, rule.updated));
  if (rule.mark === "forgotten" && lacks("Forgotten")) events.unshift(undated("Forgotten"));
  if (rule.created && lacks("Saved")) events.push(undated("Created", rule.created));
  const calls = rule.calls ?? [];
  const { ever } = rule.trend;
  const isOwn = rule.scope !== "team" && !rule.source;
  return el(
    "div.rule-body",
    el(
      "div.stack",
      part(isOwn ? "Your words" : "Its words", words, about),
      part(
        "Check",
        el("p", prose(rule.effect ?? `None: the rule is ${rule.mark}.`)),
        rule.check && [el("pre", rule.check), facts([["Written by", WRITERS[rule.check_by] ?? "not recorded"]])],
      ),
      events.length > 0 && part("History", listOf(events, (row) => row, 8)),
      isActive(rule) && el("p.faint", "To drop it: ", el("code", `tellonce rule forget ${rule.id}`)),
    ),
    part(
      "Calls that broke it",
      rule.check && el("p", weekOf(rule)),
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

