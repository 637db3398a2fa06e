// The frame: which view the address names (#rules, #rules/ID), the theme and the keys.

const VIEWS = [
  { name: "overview", label: "Overview", build: overviewView },
  { name: "rules", label: "Rules", build: rulesView, size: data.status.rules },
  { name: "notes", label: "Notes", build: notesView, size: notes.length },
  { name: "sessions", label: "Sessions", build: sessionsView, size: sessions.length },
  { name: "graph", label: "Graph", build: graphView },
];

function route() {
  const [, name, item] = /^#?([^/]*)\/?(.*)/s.exec(location.hash);
  const view = VIEWS.find((it) => it.name === name) ?? VIEWS[0];
  // What was opened in the list of rules belongs to the address that it was opened under.
  if (!view.built || view.name === "rules" || (view.item && !item)) view.built = view.build();
  view.item = item;
  VIEWS.forEach((it) => (it.tab.ariaCurrent = it === view ? "page" : null));
  document.querySelector("main").replaceChildren(view.built.node);
  scrollTo(0, 0);
  if (item && view.name === name && !view.built.open?.(decoded(item))) {
    const notice = el("p.notice", "This page has no ", el("code", decoded(item)), ` in ${view.label}.`);
    document.querySelector("main").prepend(set(notice, { role: "alert" }));
  }
}

function decoded(item) {
  try {
    return decodeURIComponent(item);
  } catch {
    return item;
  }
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const [view, search] = [VIEWS[event.key - 1], document.querySelector("input")];
  if (view) {
    view.tab.click();
    view.tab.focus();
  } else if (event.key === "/") {
    event.preventDefault();
    if (!search) {
      history.pushState(null, "", "#rules");
      route();
    }
    document.querySelector("input")?.focus();
  }
}

for (const [at, view] of VIEWS.entries()) {
  const size = view.size > 0 && el("span", number(view.size));
  view.tab = set(el("a", view.label, size), { href: `#${view.name}`, "aria-keyshortcuts": at + 1 });
  document.querySelector("nav").append(view.tab);
}
document.title = `${data.status.project.name} · tellonce`;
document.getElementById("project").textContent = data.status.project.name;
document.getElementById("theme").addEventListener("click", switchTheme);
document.querySelector("footer").append(
  el("p", "Written ", moment(data.written), " by ", el("code", "dashboard --html"), ". This page uses no network."),
  el("p.keys", el("kbd", "1"), "–", el("kbd", "5"), " sections · ", el("kbd", "/"), " search"),
);
addEventListener("hashchange", route);
addEventListener("keydown", onKey);
route();
