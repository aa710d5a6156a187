"use strict";
// Everything from a run reaches the page as a text node, and never as markup.

const night = JSON.parse(document.getElementById("data").textContent);
const NEWS = { new: "new", back: "back again", open: "still open", fixed: "fixed", known: "known" };
const RANKS = Object.keys(NEWS);
// Rows are made a page at a time, which is what keeps a large report quick.
const PAGE = 100;

const byId = (id) => document.getElementById(id);
const number = new Intl.NumberFormat("en").format;
const share = (part, all) => (all ? `${Math.floor((1000 * part) / all) / 10}%` : "–");
const duration = (seconds) =>
  seconds < 120 ? `${+seconds.toFixed(1)} s` : seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;

// Control and direction characters are shown, so that they cannot rearrange the text around them.
const visible = (text) =>
  String(text).replace(/(?!\n)[\p{Cc}\p{Cf}]/gu, (it) => `\\u{${it.codePointAt(0).toString(16)}}`);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children.flat()) {
    if (child || child === 0) element.append(child instanceof Node ? child : visible(child));
  }
  return element;
}

const make = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const draw = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// A title that starts with ">" is of a column of figures.
function table(caption, titles, rows) {
  const style = (column) => ({ class: titles[column][0] === ">" ? "number" : titles[column] === "reason" ? "prose" : "" });
  const cell = (value, column) => make("td", style(column), typeof value === "number" ? number(value) : value);
  const head = titles.map((title, column) => make("th", { scope: "col", ...style(column) }, title.replace(/^>/, "")));
  return make("table", {}, caption && make("caption", {}, caption), make("thead", {}, make("tr", {}, head)),
    make("tbody", {}, rows.map((row) => make("tr", {}, row.map(cell)))));
}

const note = (kind, text) => make("div", { class: `note ${kind}` }, make("b", {}, `${kind}: `), text);

// The findings.

const findings = night.oracles.flatMap((oracle) => oracle.entries.map((it) => ({ ...it, oracle: oracle.label })));
const count = (list, news) => list.filter((it) => it.news === news).length;
const COLUMNS = [
  { title: "status", key: (it) => RANKS.indexOf(it.news), cell: (it) => make("td", { class: it.news }, NEWS[it.news]) },
  { title: "id", key: (it) => it.id, cell: (it) => make("td", {}, make("button", { class: "mono", "aria-expanded": false }, it.id.slice(0, 8))) },
  { title: "oracle", key: (it) => it.oracle, cell: (it) => make("td", {}, it.oracle) },
  { title: "kind", key: (it) => it.kind, cell: (it) => make("td", {}, it.kind) },
  { title: "hits", key: (it) => it.hits, cell: (it) => make("td", { class: "number" }, number(it.hits)) },
  { title: "input", key: (it) => it.size, cell: (it) => make("td", { class: "mono" }, it.preview) },
  { title: "what happens", key: (it) => it.summary, cell: (it) => make("td", { class: "prose" }, it.summary) },
];
const body = byId("findings").tBodies[0];
let [order, matching, shown] = [{ column: 0, sign: 1 }, [], 0];

function detail(finding) {
  const style = (line) => (/^ {2}- /.test(line) ? "minus" : /^ {2}\+ /.test(line) ? "plus" : /^\S/.test(line) ? "quiet" : "");
  const lines = finding.explanation.split("\n").map((line) => make("span", { class: style(line) }, `${line}\n`));
  const copy = make("button", { type: "button" }, "Copy the command");
  copy.onclick = () => navigator.clipboard.writeText(finding.replay).then(() => (copy.textContent = "Copied"));
  const bytes = finding.hex !== null && Uint8Array.from(finding.hex.match(/../g) ?? [], (it) => parseInt(it, 16));
  const file = `${finding.id.slice(0, 8)}.bin`;
  const href = bytes && URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  const save = href ? make("a", { href, download: file }, `Save ${file}`) : `The input is too large for this page: \`cargo dissent show ${finding.id}\` writes it.`;
  const replay = [make("span", { class: "quiet" }, "to replay it\n"), `  ${finding.replay}`];
  return make("tr", { class: "detail" }, make("td", { colspan: COLUMNS.length }, make("pre", {}, lines, replay), copy, " ", save));
}

function row(finding) {
  const line = make("tr", { class: "finding" }, COLUMNS.map((column) => column.cell(finding)));
  let opened = null;
  line.onclick = () => {
    opened?.remove();
    opened = opened ? null : line.insertAdjacentElement("afterend", detail(finding));
    line.querySelector("button").setAttribute("aria-expanded", opened !== null);
  };
  return line;
}

function showMore() {
  body.append(...matching.slice(shown, shown + PAGE).map(row));
  shown = Math.min(matching.length, shown + PAGE);
  byId("shown").textContent = matching.length ? `${number(shown)} of ${number(matching.length)} shown` : findings.length ? "No finding matches." : "No findings.";
  byId("more").hidden = shown === matching.length;
}

function refresh() {
  const wanted = new Set([...byId("news").querySelectorAll(":checked")].map((box) => box.value));
  const [oracle, kind, words] = [byId("oracle").value, byId("kind").value, byId("search").value.toLowerCase().split(/\s+/)];
  const text = (it) => (it.text ??= [it.id, it.oracle, it.summary, it.explanation].join("\n").toLowerCase());
  const matches = (it) => wanted.has(it.news) && (!oracle || it.oracle === oracle) && (!kind || it.kind === kind) &&
    words.every((word) => !word || text(it).includes(word));
  const { key } = COLUMNS[order.column];
  matching = findings.filter(matches).sort((a, b) => order.sign * (key(a) < key(b) ? -1 : +(key(a) > key(b))));
  [...byId("findings").tHead.rows[0].cells].forEach((title, column) =>
    title.setAttribute("aria-sort", column !== order.column ? "none" : order.sign > 0 ? "ascending" : "descending"));
  body.replaceChildren();
  shown = 0;
  showMore();
}

function move(step) {
  const rows = () => [...body.querySelectorAll(".finding")];
  const from = document.activeElement.closest("tr");
  const next = rows().indexOf(from?.matches(".detail") ? from.previousElementSibling : from) + step;
  if (next >= shown) showMore();
  rows()[Math.max(next, 0)]?.querySelector("button").focus();
}

function setUpFindings() {
  for (const [news, title] of Object.entries(NEWS)) {
    const box = make("input", { type: "checkbox", value: news });
    box.checked = news !== "known";
    byId("news").append(make("label", {}, box, ` ${title} `, make("span", { class: "quiet" }, number(count(findings, news)))));
  }
  const options = (values) => [...new Set(values)].sort().map((value) => make("option", { value }, value));
  byId("oracle").append(...options(night.oracles.map((it) => it.label)));
  byId("kind").append(...options(findings.map((it) => it.kind)));
  COLUMNS.forEach(({ title }, column) => {
    const button = make("button", { type: "button" }, title);
    button.onclick = () => {
      order = { column, sign: order.column === column ? -order.sign : title === "hits" ? -1 : 1 };
      refresh();
    };
    byId("findings").tHead.rows[0].append(make("th", { scope: "col", class: title === "hits" ? "number" : "" }, button));
  });
  byId("filters").oninput = refresh;
  byId("filters").onsubmit = (event) => {
    event.preventDefault();
    move(1);
  };
  byId("more").onclick = showMore;
  document.onkeydown = (event) => {
    const isTyping = event.target.matches("select, [type=search]");
    const action = { "/": () => byId("search").focus(), j: () => move(1), k: () => move(-1) }[event.key];
    const leaves = event.key === "Enter" && event.target === byId("search");
    if (leaves || (action && !isTyping && !event.ctrlKey && !event.metaKey && !event.altKey)) {
      event.preventDefault();
      (action ?? (() => move(1)))();
    }
  };
  refresh();
}

// The oracles.

function plot(title, points, column) {
  const [width, height, left, bottom, top] = [380, 120, 52, 100, 8];
  const values = points.map((point) => point[column]);
  const [end, high] = [Math.max(night.seconds, points.at(-1)[0], 1), Math.max(...values, 1)];
  const low = values[0] < high ? values[0] : 0;
  const x = (seconds) => left + ((width - left - 4) * seconds) / end;
  const y = (value) => bottom - ((bottom - top) * (value - low)) / (high - low);
  const steps = points.map((point) => `H${x(point[0])}V${y(point[column])}`).join("");
  const label = (across, down, anchor, text) => draw("text", { x: across, y: down, "text-anchor": anchor }, text);
  const described = `${title}: from ${number(values[0])} to ${number(values.at(-1))}`;
  return make("figure", {}, make("figcaption", {}, title),
    draw("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": described },
      draw("path", { class: "axis", fill: "none", d: `M${left} ${top}V${bottom}H${width}` }),
      draw("path", { class: "curve", d: `M${x(points[0][0])} ${y(values[0])}${steps}H${x(end)}` }),
      label(left - 6, top + 4, "end", number(high)), label(left - 6, bottom + 3, "end", number(low)),
      label(left, height - 4, "start", "0"), label(width, height - 4, "end", duration(end))));
}

function matrix({ sides, pairs }) {
  const cell = (a, b) => {
    const [both, agreed] = pairs[a][b];
    return a === b ? "" : make("span", { class: agreed < both ? "stale" : "", title: `${number(agreed)} of ${number(both)} inputs` }, share(agreed, both));
  };
  const titles = ["side", ...sides.map((side) => `>${side}`)];
  return table("agreement on the corpus", titles, sides.map((side, a) => [side, ...sides.map((_, b) => cell(a, b))]));
}

function section(oracle, index) {
  const { points, sides, rules, fuzzed } = oracle;
  const engines = (fuzzed?.engines ?? []).map((it) => [it.name, duration(it.seconds), it.compared, it.edges, it.inputs, it.findings]);
  const hits = (rule) => rule.hits || make("span", { class: "stale" }, "stale");
  return make("article", { id: `oracle-${index}` }, make("h3", {}, oracle.label),
    oracle.errors.map((it) => note("error", it)), oracle.warnings.map((it) => note("warning", it)),
    make("div", { class: "parts" },
      points.length > 0 && [plot("edges over time", points, 1), plot("open findings over time", points, 2)],
      oracle.matrix?.sides.length > 1 && make("div", {}, matrix(oracle.matrix)),
      sides.length > 0 && make("div", {}, table("sides", ["side", ">edges", ">inputs"], sides.map((it) => [it.name, it.program ? "a program" : it.edges, it.inputs]))),
      engines.length > 0 && make("div", {}, table("engines", ["engine", ">time", ">compared", ">new edges", ">new inputs", ">new findings"], engines)),
      rules.length > 0 && make("div", {}, table("known differences", ["rule", ">hits", "reason"], rules.map((it) => [it.name, hits(it), it.reason])))));
}

function health({ label, errors, warnings, entries, counts, fuzzed }, index) {
  const state = errors.length ? make("span", { class: "broken" }, "broken") : warnings.length ? make("span", { class: "stale" }, "warnings") : "fine";
  const open = entries.filter((it) => RANKS.indexOf(it.news) <= RANKS.indexOf("open")).length;
  return [make("a", { href: `#oracle-${index}` }, label), state, count(entries, "new"), open, duration(fuzzed?.seconds ?? 0),
    counts.compared, share(counts.inconclusive, counts.compared + counts.inconclusive), fuzzed?.edges ?? 0, fuzzed?.restarts ?? 0];
}

const broken = night.oracles.filter((it) => it.errors.length > 0);
const totals = RANKS.filter((news) => news === "new" || (news !== "known" && count(findings, news) > 0))
  .map((news) => `${number(count(findings, news))} ${NEWS[news]}`).join(", ");
byId("headline").textContent = `${broken.length || night.errors.length ? "Broken run: " : ""}${totals}`;
document.title = `dissent: ${byId("headline").textContent}`;
byId("about").textContent = `dissent on ${night.workspace} · ${night.oracles.length} oracle${night.oracles.length === 1 ? "" : "s"} · ` +
  `${duration(night.seconds)}${night.machines > 1 ? ` on ${night.machines} machines` : ""} · ended ${night.ended.replace("T", " ").replace("Z", " UTC")}`;
byId("problems").append(...night.errors.map((it) => note("error", it)),
  ...broken.map((it) => note("error", `${it.label}: ${it.errors[0]}`)), ...night.warnings.slice(0, 20).map((it) => note("warning", it)),
  ...(night.warnings.length > 20 ? [note("warning", `and ${night.warnings.length - 20} more, which junit.xml has`)] : []));
setUpFindings();
byId("health").append(table("", ["oracle", "health", ">new", ">open", ">time", ">compared", ">inconclusive", ">edges", ">restarts"], night.oracles.map(health)));
byId("oracles").append(...night.oracles.map(section));
