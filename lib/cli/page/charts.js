// Violations over time, as stacked columns. They are plain elements, so that they follow the page's width and theme.

const DAY = 86_400_000;
const SERIES = [
  { name: "stopped", label: "Stopped", of: (tally) => tally.blocks + tally.asks },
  { name: "would", label: "Would be blocked", of: (tally) => tally.would_block },
  { name: "warned", label: "Warned", of: (tally) => tally.warnings },
];
const RANGES = [
  { label: "2 weeks", columns: 14, days: 1 },
  { label: "30 days", columns: 30, days: 1 },
  { label: "90 days", columns: 90, days: 1 },
  { label: "1 year", columns: 52, days: 7 },
];
const MONTH = RANGES[1];

/** For each column of a range, oldest first, a count for each series. */
function bucket(days, range) {
  const columns = Array.from({ length: range.columns }, () => SERIES.map(() => 0));
  for (const [day, tally] of Object.entries(days ?? {})) {
    const back = Math.floor((Date.parse(data.today) - Date.parse(day)) / DAY / range.days);
    const column = columns[range.columns - 1 - back];
    if (column) SERIES.forEach((series, at) => (column[at] += series.of(tally)));
  }
  return columns;
}

const totalOf = (days, range) => (days ? sum(bucket(days, range).map(sum)) : 0);

function columnName(range, at) {
  const first = new Date(Date.parse(data.today) - ((range.columns - at) * range.days - 1) * DAY);
  return first.toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });
}

function describeColumn(range, at, counts) {
  const parts = SERIES.flatMap((series, n) => (counts[n] ? `${number(counts[n])} ${series.label.toLowerCase()}` : []));
  return `${range.days > 1 ? "Week of " : ""}${columnName(range, at)}: ${parts.join(", ") || "nothing"}`;
}

function bars(columns, top) {
  const piece = (value, at) => {
    const node = el(`i.${SERIES[at].name}`);
    node.style.height = `${(value / top) * 100}%`;
    return value > 0 && node;
  };
  return el(columns.length > 40 ? "span.bars.dense" : "span.bars", columns.map((it) => el("span", it.map(piece))));
}

function sparkline(days, range, top) {
  const columns = bucket(days, range);
  const label = `${count(totalOf(days, range), "violation")} in ${range.label}`;
  return set(el("span.spark", bars(columns, top ?? Math.max(...columns.map(sum)))), { role: "img", "aria-label": label });
}

/** The pointer and the arrow keys pick a column, whose counts are then spelled out. */
function chart(days, range) {
  const columns = bucket(days, range);
  const highest = Math.max(2, ...columns.map(sum));
  const step = 2 * 10 ** Math.max(0, Math.floor(Math.log10(highest / 4)));
  const top = Math.ceil(highest / step) * step;
  const plot = bars(columns, top);
  const readout = set(el("span.readout"), { "aria-live": "polite" });
  let picked = -1;
  const pick = (at) => {
    plot.children[picked]?.classList.remove("picked");
    picked = at;
    plot.children[at]?.classList.add("picked");
    readout.textContent = at < 0 ? "" : describeColumn(range, at, columns[at]);
  };
  const last = columns.length - 1;
  [...plot.children].forEach((column, at) => set(column, { onpointerenter: () => pick(at) }));
  set(plot, {
    tabindex: 0,
    role: "group",
    "aria-label": `${count(totalOf(days, range), "violation")} in ${range.label}. The arrow keys read each column.`,
    onfocus: () => pick(picked < 0 ? last : picked),
    onblur: () => pick(-1),
    onkeydown: (event) => {
      const to = { ArrowLeft: picked - 1, ArrowRight: picked + 1, Home: 0, End: last }[event.key];
      if (to === undefined) return;
      event.preventDefault();
      pick(Math.min(last, Math.max(0, to)));
    },
  });
  const key = (series, at) => el("span", el(`i.${series.name}`), series.label, el("b", number(sum(columns.map((it) => it[at])))));
  const dates = [0, Math.round(last / 2)].map((at) => columnName(range, at));
  return el(
    "figure.chart",
    el("figcaption", SERIES.map(key), readout),
    el("div.scale", [top, top / 2, 0].map((value) => el("span", number(value)))),
    plot,
    el("div.dates", [...dates, range.days > 1 ? "This week" : "Today"].map((date) => el("span", date))),
  );
}

