// Is it on, what has it learned, and is it helping?

function overviewView() {
  const { next_step: step, problems, not_followed: unused, errors } = data.status;
  const trouble = new Set([...problems, ...errors.map((error) => error.message), ...unused]);
  const hosts = data.status.hosts.filter((host) => host.registered || host.on_path);
  const waiting = [
    ...data.questions.map((it) => el("p", prose(it.text))),
    ...data.unaccepted.map((it) => el("p", "A check to accept: ", link("rules", it.id, prose(it.text)))),
  ];
  const side = [
    listCard("Waiting for you", waiting, "Nothing.", (row) => row),
    listCard("Said more than once", data.status.repeated, "Nothing had to be said twice.", repeatedRow),
    card("Hosts", hosts.length ? el("ul.list", hosts.map(hostRow)) : el("p.faint", "None found.")),
    trouble.size > 0 && listCard("Problems", [...trouble], "", (text) => el("p", prose(text))),
  ];
  const next = el("p.next", el("b", "Next"), el("span", step.reason, step.command && [": ", el("code", step.command)]));
  return { node: el("div.stack", next, tiles(), el("div.split", violations(), el("div.stack", side))) };
}

const trend = (now, then) =>
  now === then ? "same as last week" : `${now > then ? "up" : "down"} from ${number(then)} last week`;

/** A rule's calls this week, beside last week's. */
const weekOf = ({ trend: it }) => `${number(it.week)} this week${it.week || it.week_before ? `, ${trend(it.week, it.week_before)}` : ""}`;

function tiles() {
  const { mode, rules, enforced_rules: enforced, week, week_before: before, repeated, said_again: again } = data.status;
  const tile = (label, value, note) => el("div.card.tile", el("h2", label), el("p.figure", value), el("p.faint", note));
  const latest = repeated.reduce((last, it) => (it.date > last ? it.date : last), "");
  const repeats = again ? `about ${count(repeated.length, "thing")}, last on ${latest}` : "once has been enough";
  const thisWeek = (value) => [number(value), " ", el("span.faint", "this week")];
  const state = ["enforce", "full"].includes(mode) ? "enforced" : "ready to enforce";
  const [stopped, would] = SERIES.map((series) => [series.of(week), series.of(before)]);
  return el(
    "div.tiles",
    tile("Mode", [el(`i.dot.mode-${mode}`), mode], data.meaning),
    tile("Rules", number(rules), `${number(enforced)} ${state}, ${count(rules - enforced, "reminder")}`),
    tile("Had to say it twice", [number(again), " ", el("span.faint", again === 1 ? "time" : "times")], repeats),
    tile("Stopped", thisWeek(stopped[0]), trend(...stopped)),
    tile("Would-be blocks", thisWeek(would[0]), trend(...would)),
  );
}

function violations() {
  const body = el("div");
  const show = (range) => {
    buttons.forEach((button, at) => button.setAttribute("aria-pressed", RANGES[at] === range));
    const broken = data.rules.map((rule) => ({ rule, total: totalOf(rule.days, range) })).filter((it) => it.total);
    if (!broken.length && !totalOf(data.days, range)) {
      const hint = "When the agent breaks a rule that has a check, it shows here.";
      return body.replaceChildren(empty(`No rule was broken in ${range.label}`, hint));
    }
    // One scale for all rules, so that they can be compared.
    const top = broken.reduce((most, it) => Math.max(most, ...bucket(it.rule.days, range).map(sum)), 1);
    const name = (rule) => el("span", el("span.clamp", prose(rule.text)), el("span.faint", markOf(rule), weekOf(rule)));
    const row = ({ rule, total }) => link("rules", rule.id, name(rule), sparkline(rule.days, range, top), el("b", number(total)));
    const list = listOf(broken.sort((one, other) => other.total - one.total), row, 8);
    body.replaceChildren(chart(data.days, range), el("div.by-rule", el("h3", "By rule"), list));
  };
  const buttons = RANGES.map((range) => set(el("button", range.label), { type: "button", onclick: () => show(range) }));
  show(MONTH);
  const ranges = set(el("div.segments", buttons), { role: "group", "aria-label": "Period" });
  return el("section.card", el("div.card-head", el("h2", "Violations over time"), ranges), body);
}

function listCard(title, items, none, draw) {
  return card(title, items.length ? listOf(items, draw, 4) : el("p.faint", none));
}

function repeatedRow({ wanted, rule, times }) {
  const words = rule ? link("rules", rule, prose(wanted)) : el("span", prose(wanted));
  return el("p.spread", words, el("b", `${number(times)}×`));
}

function hostRow({ host, registered, note }) {
  const state = registered ? "registered" : "not registered";
  const dot = el(registered ? "i.dot.stopped" : "i.dot.would");
  return el("li", el("p.spread", el("span", dot, hostName(host)), el("span.faint", state)), note && el("p.faint", prose(note)));
}

