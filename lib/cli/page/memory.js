// Notes and sessions.

const { notes = [], sessions = [], graph, error: memoryError } = data.memory;

/** Stands in for a view that has nothing to show. */
function nothingIn(title, text) {
  return { node: memoryError ? empty("The database could not be read", memoryError) : empty(title, text) };
}

const codes = (texts) => texts.map((text) => [el("code", text), " "]);
const kindOf = (note) => note.kind.replaceAll("_", " ");

function notesView() {
  if (!notes.length) {
    return nothingIn("No notes yet", "One is kept when the agent gives a decision with its reason, or a cause with its fix.");
  }
  const kind = select("Type", ["All types", ...new Set(notes.map(kindOf).sort())]);
  return browser({
    items: notes,
    noun: "note",
    textOf: (it) => [`#${it.id}`, kindOf(it), it.content, it.rationale, it.error, it.solution, it.code, it.tags, it.affects],
    draw: noteRow,
    controls: [kind],
    arrange: (found) => found.filter((note) => kind.selectedIndex === 0 || kindOf(note) === kind.value),
  });
}

function noteRow(note) {
  const isWeighty = ["critical", "high"].includes(note.importance);
  const when = el("span.faint", `#${note.id} · `, moment(note.updated));
  return el(
    "article.entry",
    el("p.meta", el("span.badge", kindOf(note)), isWeighty && el("span.badge.is-warn", note.importance), when),
    el("p.lines", prose(note.content)),
    facts([
      ["Possibly out of date", note.doubt],
      ["Why", note.rationale && prose(note.rationale)],
      ["Error", note.error && el("code", note.error)],
      ["Fix", note.solution && prose(note.solution)],
      ["Files", codes(note.affects)],
      ["Tags", note.tags.join(", ")],
    ]),
    note.code && !note.content.includes(note.code) && el("pre", note.code),
  );
}

function sessionsView() {
  if (!sessions.length) return nothingIn("No sessions yet", "A session shows here once the agent has done some work in it.");
  const textOf = (it) => [hostName(it.host), it.summary, it.state, it.files, it.todos];
  return browser({ items: sessions, noun: "session", textOf, draw: sessionRow });
}

function sessionRow(session) {
  return el(
    "article.entry",
    el("p.meta", el("span.badge", hostName(session.host)), el("span.faint", moment(session.updated))),
    el("p.lines", prose(session.summary)),
    facts([
      ["State", session.state && prose(session.state)],
      ["Changed", codes(session.files)],
      ["To do", session.todos.map((todo) => el("p", prose(todo)))],
    ]),
  );
}

