// The project graph: a map of all files by folder, and one file between its importers and its imports.
// A drawing of every edge at once is unreadable beyond a few dozen files.

const MAPPED_FILES = 2000;
const DRAWN_NEIGHBOURS = 7;
const NODE_PITCH = 48;
const COVERAGE = { stopped: "Has a test", would: "No test", warned: "Test or support" };

const coverageOf = (file) => (file.role !== "source" ? "warned" : file.test === null ? "would" : "stopped");
const folderOf = (file) => file.path.slice(0, file.path.lastIndexOf("/") + 1);
const nameOf = (file) => file.path.slice(folderOf(file).length);
const mostImported = (one, other) => other.counts[0] - one.counts[0];
const files = graph?.files ?? [];
const byPath = new Map(files.map((file) => [file.path, file]));
files.forEach((file) => (file.importers = []));
for (const file of files) {
  file.imports = file.imports.map((at) => files[at]);
  file.imports.forEach((imported) => imported.importers.push(file));
}

function graphView() {
  if (!files.length) {
    return nothingIn("No graph yet", "A session builds it for Rust, Python, TypeScript, JavaScript and Go, and so does `tellonce graph --update`.");
  }
  const ranked = files.toSorted(mostImported);
  const [focus, map] = [set(el("section.card"), { tabindex: -1 }), fileMap(ranked.slice(0, MAPPED_FILES))];
  const show = (file) => {
    focus.replaceChildren(neighbourhood(file));
    map.mark(file);
  };
  const row = (file) =>
    link("graph", file.path, el("span", el(`i.dot.${coverageOf(file)}`), file.path), el("span.faint", count(file.counts[0], "importer")));
  const list = browser({ items: ranked, noun: "file", textOf: (file) => [file.path, file.exports], draw: row, pageSize: 5 });
  list.node.classList.add("files");
  const through = (file) => file.importers.length * file.imports.length;
  const hub = ranked.reduce((best, file) => (through(file) > through(best) ? file : best));
  show(hub);
  const open = (path) => {
    focus.hidden = !byPath.has(path);
    if (focus.hidden) return false;
    show(byPath.get(path));
    focus.focus();
    return true;
  };
  const notices = [
    !graph.is_current && "Files have changed since this graph was built; `tellonce graph --update` reads them.",
    graph.total > files.length &&
      `This page has the ${number(files.length)} most imported of ${count(graph.total, "file")}; \`tellonce graph FILE\` shows any.`,
  ];
  return { node: el("div.stack", notices.map((text) => text && el("p.notice", prose(text))), list.node, focus, map.node), open };
}

function neighbourhood(file) {
  const sides = [file.importers, file.imports].map((side) => side.toSorted(mostImported));
  const drawn = sides.map((side) => side.slice(0, DRAWN_NEIGHBOURS));
  const rows = Math.max(1, ...drawn.map((side) => side.length));
  const label = (it) => [el("span", el(`i.dot.${coverageOf(it)}`), nameOf(it)), el("span.faint", folderOf(it) || "./")];
  const node = (it) => set(link("graph", it.path, label(it)), { class: "node", title: it.path });
  const side = (at, title) =>
    el("div.side", el("h3", `${title} ${count(file.counts[at], "file")}`), el("div.nodes", drawn[at].map(node)));
  const rest = (at) => sides[at].slice(DRAWN_NEIGHBOURS).map((it) => el("p", link("graph", it.path, it.path)));
  const collapsed = (items, noun, shown) =>
    items.length > shown ? el("details.fold", el("summary", count(items.length, noun)), items) : items;
  const test = byPath.has(file.test) ? link("graph", file.test, file.test) : (file.test ?? "none");
  return el(
    "div.stack",
    el(
      "div.neighbourhood",
      side(0, "Imported by"),
      edges(drawn[0].length, rows, true),
      el("h2.node.centre", label(file)),
      edges(drawn[1].length, rows, false),
      side(1, "Imports"),
    ),
    facts([
      ["File", `${file.path}, ${count(file.lines, "line")}`],
      ["Test", file.role === "source" && (file.test === file.path ? "in the file itself" : test)],
      ["Exports", collapsed(codes(file.exports), "name", 12)],
      ["Also imported by", collapsed(rest(0), "more file", 2)],
      ["Also imports", collapsed(rest(1), "more file", 2)],
    ]),
  );
}

/** Curves between a column of nodes and the one in the centre. */
function edges(nodes, rows, isInward) {
  const shape = (tag, attributes) => set(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  const height = rows * NODE_PITCH;
  const svg = shape("svg", { viewBox: `0 0 100 ${height}`, height, preserveAspectRatio: "none", "aria-hidden": true });
  for (let at = 0; at < nodes; at++) {
    const outer = height / 2 + (at - (nodes - 1) / 2) * NODE_PITCH;
    const [from, to] = isInward ? [outer, height / 2] : [height / 2, outer];
    svg.append(shape("path", { d: `M0 ${from} C50 ${from} 50 ${to} 100 ${to}` }));
  }
  return svg;
}

/** For the pointer only: the list above leads to the same files by keyboard. */
function fileMap(mapped) {
  const square = (file) => set(link("graph", file.path), { class: coverageOf(file), title: file.path, tabindex: -1 });
  const squares = new Map(mapped.map((file) => [file, square(file)]));
  const folders = [...Map.groupBy(mapped, folderOf)].sort(([one], [other]) => (one > other) - (one < other));
  const folder = ([name, inside]) => el("div", el("p.faint", name || "./"), el("div.squares", inside.map((it) => squares.get(it))));
  const key = ([tone, label]) =>
    el("span", el(`i.${tone}`), label, el("b", number(files.filter((file) => coverageOf(file) === tone).length)));
  const title = mapped.length < files.length ? `The ${number(mapped.length)} most imported files` : "All files";
  const node = el(
    "section.card",
    el("div.card-head", el("h2", `${title}, by folder`), el("p.legend", Object.entries(COVERAGE).map(key), el("span", "Pale: no neighbour of the file above"))),
    set(el("div.map", folders.map(folder)), { "aria-hidden": true }),
  );
  const mark = (chosen) => {
    const near = new Set([chosen, ...chosen.imports, ...chosen.importers]);
    for (const [file, it] of squares) {
      it.classList.toggle("far", !near.has(file));
      it.classList.toggle("chosen", file === chosen);
    }
  };
  return { node, mark };
}

