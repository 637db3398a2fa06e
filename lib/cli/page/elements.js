// The page's scripts are joined into one module, this one first. Text reaches the page only as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);
const PAGE_SIZE = 50;

/** `name` is a tag with classes, such as "p.faint". Children that are null, false or "" are left out. */
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  if (children.some((child) => child?.isProse)) node.dir = "auto";
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child);
  }
  return node;
}

function set(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  return node;
}

const number = (value) => value.toLocaleString("en");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const hostName = (host) => (Object.hasOwn(data.host_names, host) ? data.host_names[host] : host);
const sum = (values) => values.reduce((total, value) => total + value, 0);

function moment(time) {
  const date = new Date(time);
  const year = date.getFullYear() === new Date(data.written).getFullYear() ? undefined : "numeric";
  const format = { year, month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
  return set(el("time", date.toLocaleString("en", format)), { datetime: time });
}

/** Text in which `backticks` mark code. The element that takes it follows its direction. */
function prose(text) {
  const code = (name, part) => set(el(name, part), { dir: "ltr" });
  const spans = (words) => words.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? code("code", part) : part));
  const parts = text.split(/\n?^```.*\n([^]*?)\n```$\n?/m).map((part, at) => (at % 2 ? code("pre", part) : spans(part)));
  return Object.assign(parts, { isProse: true });
}

/** For searching: without case, accents and invisible characters. */
const folded = (text) => text.normalize("NFKD").toLowerCase().replace(/[\p{Mn}\p{Cf}]/gu, "");
const addressOf = (view, item) => `#${view}${item ? `/${encodeURIComponent(item.toWellFormed())}` : ""}`;

function link(view, item, ...children) {
  return set(el("a", children), { href: addressOf(view, item) });
}

const card = (title, ...children) => el("section.card", el("h2", title), children);
const empty = (title, text) => el("div.empty", el("h2", title), el("p", prose(text)));

/** A description list, without the entries that have no value. */
function facts(entries) {
  const given = entries.filter(([, value]) => value && value.length !== 0);
  return given.length > 0 && el("dl", given.map(([name, value]) => [el("dt", name), el("dd", value)]));
}

function select(label, choices) {
  return set(el("select", choices.map((choice) => el("option", choice))), { "aria-label": label });
}

/** A list that draws a page at a time, so that its length costs nothing. */
function pagedList(draw, pageSize = PAGE_SIZE) {
  const list = el("ul.list");
  let items = [];
  const extend = () => {
    const shown = list.children.length;
    list.append(...items.slice(shown, shown + Math.max(pageSize, Math.min(shown, PAGE_SIZE))).map((item) => el("li", draw(item))));
    more.hidden = list.children.length === items.length;
    more.textContent = `Show more (${number(items.length - list.children.length)} left)`;
    return list.children[shown];
  };
  const more = set(el("button.more"), { type: "button", onclick: () => set(extend(), { tabindex: -1 }).focus() });
  const show = (chosen) => {
    items = chosen;
    list.replaceChildren();
    extend();
  };
  return { node: el("div", list, more), show };
}

function listOf(items, draw, pageSize) {
  const list = pagedList(draw, pageSize);
  list.show(items);
  return list.node;
}

/** A search box over a paged list. An item matches if it holds every word; `arrange` applies the `controls`. */
function browser({ items, noun, textOf, draw, controls = [], arrange = (found) => found, pageSize }) {
  const texts = new Map(items.map((item) => [item, folded(textOf(item).flat(Infinity).join("\n"))]));
  const label = `Search ${noun}s`;
  const input = set(el("input"), { type: "search", placeholder: label, "aria-label": label, "aria-keyshortcuts": "/" });
  const found = set(el("p.found"), { role: "status" });
  const list = pagedList(draw, pageSize);
  const refresh = () => {
    const words = folded(input.value).split(/\s+/);
    const matches = (item) => words.every((word) => texts.get(item).includes(word));
    const chosen = arrange(items.filter(matches), input.value);
    found.textContent = chosen.length ? count(chosen.length, noun) : `No ${noun} matches`;
    list.show(chosen);
  };
  refresh();
  const toolbar = set(el("div.toolbar", input, controls, found), { oninput: refresh });
  return { node: el("div.browser", toolbar, list.node), input, refresh };
}

