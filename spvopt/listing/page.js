"use strict";
// Text from the module reaches the document only as text nodes.

const ROW_HEIGHT = 20; // as in the style sheet
const CONTEXT = 3; // unchanged lines shown around a change
const OVERSCAN = 20; // rows drawn beyond each edge of the viewport
const LONGEST_ROW = 4000; // characters; an embedded source file is one instruction

const byId = (id) => document.getElementById(id);
const { steps, globals, keywords } = JSON.parse(byId("data").textContent);
const GLOBALS = new Set(globals);
const KEYWORDS = new Set(keywords);
const WHOLE_RUN = steps.length; // an entry after the steps: the output against the input
const viewport = byId("viewport");

const state = {
  step: 0,
  view: "listing",
  rows: [], // of the whole diff: { kind, text, before, after, scope }
  shown: [], // the same, with a gap in place of each run of hidden rows
  selected: null, // { name, rows }
};

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const count = (number) => number.toLocaleString("en");
const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;
const duration = (ms) => `${ms < 100 ? ms.toFixed(ms < 10 ? 2 : 1) : count(Math.round(ms))} ms`;
const totalTime = steps.reduce((sum, step) => sum + step.milliseconds, 0);

function difference(number) {
  if (!number) return element("span", "", "");
  return element("span", number < 0 ? "less" : "more", (number < 0 ? "−" : "+") + count(Math.abs(number)));
}

// ---- Diffs

function applyHunks(lines, hunks, keep, remove, add) {
  let at = 0;
  for (const [start, removed, added] of hunks) {
    while (at < start) keep(lines[at++]);
    while (at < start + removed) remove(lines[at++]);
    added.forEach((text) => add(text));
  }
  while (at < lines.length) keep(lines[at++]);
}

// The lines after a step, each as { text, origin }: its position in the input, or -1.
function linesAfter(index) {
  let lines = [];
  for (const step of steps.slice(0, index + 1)) {
    if (!step.changes) continue;
    const next = [];
    const add = (text) => next.push({ text, origin: step === steps[0] ? next.length : -1 });
    applyHunks(lines, step.changes[state.view], (line) => next.push(line), () => {}, add);
    lines = next;
  }
  return lines;
}

function hunksOfWholeRun(input) {
  const hunks = [];
  let start = 0;
  let added = [];
  for (const { text, origin } of [...linesAfter(steps.length - 1), { origin: input.length }]) {
    if (origin < 0) {
      added.push(text);
      continue;
    }
    if (origin > start || added.length) hunks.push([start, origin - start, added]);
    [start, added] = [origin + 1, []];
  }
  return hunks;
}

function rowsOf(index) {
  const lines = linesAfter(index === WHOLE_RUN ? 0 : Math.max(index - 1, 0));
  let hunks = [];
  if (index === WHOLE_RUN) hunks = hunksOfWholeRun(lines);
  else if (index && steps[index].changes) hunks = steps[index].changes[state.view];
  const rows = [];
  const old = { line: 0, scope: "" };
  const now = { line: 0, scope: "" };
  const advance = (side, text) => {
    side.scope = /^(?:@.* )?fn ([^(]+)\(/.exec(text)?.[1] ?? side.scope;
    return ++side.line;
  };
  applyHunks(
    lines,
    hunks,
    ({ text }) => rows.push({ kind: "same", text, before: advance(old, text), after: advance(now, text), scope: now.scope }),
    ({ text }) => rows.push({ kind: "removed", text, before: advance(old, text), scope: old.scope }),
    (text) => rows.push({ kind: "added", text, after: advance(now, text), scope: now.scope }),
  );
  return rows;
}

// ---- Tokens

const STRING = String.raw`(?<string>"(?:[^"\\]|\\.)*"?)`;
const WORD = String.raw`[\p{L}\p{N}_]+`;
const TOKENS = {
  listing: new RegExp(
    String.raw`${STRING}|(?<comment>//.*)|(?<attribute>@${WORD})|(?<number>\d[\w.]*(?:(?<=e)[-+]\d+h?)?)` +
      String.raw`|(?<plain>\.${WORD})|(?<name>${WORD})|[^"/@.\p{L}\p{N}_]+|.`,
    "gu",
  ),
  assembly: new RegExp(String.raw`${STRING}|(?<name>%\w+)|(?<keyword>Op\w+)|(?<number>-?\d\S*)|\w+|.`, "gu"),
};
// In the listing, a word before these is a built-in function or type unless the module defines it.
const BUILT_IN = /^[(<]/;
const SIMPLE_TYPE = /^(?:[fiu]\d+|bool|vec\d+[fhiu]|mat\dx\d[fh]|sampler)$/;

function* tokensOf(text) {
  const inStruct = state.view === "listing" && /^(?:(?:@.* )?struct .*| .*,)$/.test(text);
  for (const match of text.matchAll(TOKENS[state.view])) {
    const [token] = match;
    let kind = Object.keys(match.groups).find((group) => match.groups[group]) ?? "plain";
    if (kind === "name" && state.view === "listing") {
      const next = text.charAt(match.index + token.length);
      if (KEYWORDS.has(token)) kind = "keyword";
      else if (inStruct && next === ":") kind = "plain";
      else if (text.endsWith("@builtin(", match.index)) kind = "plain";
      else if (!GLOBALS.has(token) && (BUILT_IN.test(next) || SIMPLE_TYPE.test(token))) kind = "plain";
    }
    yield [kind, token];
  }
}

// ---- Drawing. Only the rows in sight are in the document, so size does not matter.

function foldUnchanged() {
  const { rows, selected } = state;
  const everything = byId("whole").checked || state.step === 0;
  const visible = rows.map((row) => everything || row.opened || selected?.rows.has(row));
  rows.forEach((row, at) => {
    if (row.kind !== "same") visible.fill(true, Math.max(at - CONTEXT, 0), at + CONTEXT + 1);
  });
  state.shown = [];
  rows.forEach((row, at) => {
    const last = state.shown.at(-1);
    if (visible[at]) state.shown.push(row);
    else if (last?.hidden) last.hidden.push(row);
    else state.shown.push({ hidden: [row] });
  });
  state.shown = state.shown.map((row) => (row.hidden?.length === 1 ? row.hidden[0] : row));
  byId("sheet").style.height = `${state.shown.length * ROW_HEIGHT}px`;
}

function gapElement({ hidden }) {
  const gap = element("button", "row gap", `${counted(hidden.length, "unchanged line")}`);
  gap.dataset.gutter = "⋯".padStart(2 * gutterWidth() + 3);
  gap.onclick = () => {
    hidden.forEach((row) => (row.opened = true));
    foldUnchanged();
    draw();
  };
  return gap;
}

const gutterWidth = () => String(state.rows.length).length + 1;

function rowElement(row) {
  const made = element("div", `row ${row.kind}`);
  const numbers = [row.before, row.after].map((line) => String(line ?? "").padStart(gutterWidth()));
  made.dataset.gutter = `${numbers.join(" ")} ${{ same: " ", removed: "−", added: "+" }[row.kind]}`;
  for (const [kind, token] of tokensOf(row.text.slice(0, LONGEST_ROW))) {
    const span = kind === "plain" ? token : element("span", kind, token);
    if (kind === "name") {
      span.classList.toggle("lit", state.selected?.name === token && state.selected.rows.has(row));
      span.onclick = () => select(span.classList.contains("lit") ? null : token, row);
    }
    made.append(span);
  }
  if (row.text.length > LONGEST_ROW) {
    made.append(element("span", "comment", ` … ${count(row.text.length - LONGEST_ROW)} more characters`));
  }
  return made;
}

function draw() {
  const first = Math.max(Math.floor(viewport.scrollTop / ROW_HEIGHT) - OVERSCAN, 0);
  const rows = state.shown.slice(first, first + viewport.clientHeight / ROW_HEIGHT + 2 * OVERSCAN);
  byId("rows").style.top = `${first * ROW_HEIGHT}px`;
  byId("rows").replaceChildren(...rows.map((row) => (row.hidden ? gapElement(row) : rowElement(row))));
}

// Drawing ends a click or a text selection that is under way, so it waits until it is needed.
function onScroll() {
  const [drawn, sight] = [byId("rows"), viewport].map((each) => each.getBoundingClientRect());
  if (drawn.top > sight.top || drawn.bottom < sight.bottom) draw();
}

// Lights up a name and unfolds every line that has it. The row `anchor` stays where it is.
function select(name, anchor) {
  const offset = state.shown.indexOf(anchor) * ROW_HEIGHT - viewport.scrollTop;
  state.selected = null;
  if (name) {
    const everywhere = state.view === "assembly" || GLOBALS.has(name);
    const wholeWord = new RegExp(`${name}(?!${WORD})`, "u"); // a cheap first test; a name has no operators
    const asToken = (text) =>
      (state.view === "assembly" && !text.includes('"')) ||
      [...tokensOf(text)].some(([kind, token]) => kind === "name" && token === name);
    const mentions = ({ scope, text }) =>
      (everywhere || scope === anchor.scope) && wholeWord.test(text) && asToken(text);
    state.selected = { name, rows: new Set(state.rows.filter(mentions)), current: anchor };
    byId("uses").textContent = `${name} on ${counted(state.selected.rows.size, "line")}`;
  }
  byId("selection").hidden = !name;
  if (anchor) anchor.opened = true;
  foldUnchanged();
  if (anchor) viewport.scrollTop = state.shown.indexOf(anchor) * ROW_HEIGHT - offset;
  draw();
}

function goToNextUse() {
  const { selected } = state;
  if (!selected) return;
  const rows = [...selected.rows];
  selected.current = rows[(rows.indexOf(selected.current) + 1) % rows.length];
  viewport.scrollTop = state.shown.indexOf(selected.current) * ROW_HEIGHT - viewport.clientHeight / 2;
  draw();
}

function tally(index) {
  if (index === 0) return counted(state.rows.length, "line");
  const [removed, added] = ["removed", "added"].map((kind) => state.rows.filter((row) => row.kind === kind).length);
  if (removed || added) return `${counted(removed, "line")} removed, ${count(added)} added`;
  const changed = index === WHOLE_RUN ? steps.slice(1).some((step) => step.changes) : steps[index].changes;
  return changed && state.view === "listing" ? "The listing is the same; see the assembly." : "No change.";
}

function show(index, view = state.view) {
  Object.assign(state, { step: index, view });
  state.rows = rowsOf(index);
  byId("title").textContent = index === WHOLE_RUN ? "whole run" : steps[index].name;
  byId("tally").textContent = tally(index);
  for (const each of ["listing", "assembly"]) byId(each).setAttribute("aria-pressed", each === view);
  for (const button of document.querySelectorAll("[data-step]")) {
    if (Number(button.dataset.step) === index) button.setAttribute("aria-current", "true");
    else button.removeAttribute("aria-current");
  }
  byId("steps").querySelector("[aria-current]").scrollIntoView({ block: "nearest" });
  viewport.scrollTo(0, 0);
  select(null);
  history.replaceState(null, "", `#${index}-${view}`);
}

// ---- The summary, the chart and the list of passes

function stepButton(index, className, ...children) {
  const button = element("button", className, ...children);
  button.dataset.step = index;
  button.onclick = () => show(index);
  const step = steps[index];
  if (step) {
    const size = `${counted(step.instructions, "instruction")}, ${counted(step.bytes, "byte")}`;
    button.title = `${step.name}\n${size}${index ? `, ${duration(step.milliseconds)}` : ""}`;
  }
  return button;
}

function drawSummary() {
  const [input, output] = [steps[0], steps.at(-1)];
  const change = (unit) => {
    const percent = Math.round((100 * (output[unit] - input[unit])) / input[unit]);
    return `${count(input[unit])} → ${count(output[unit])} ${unit} (${percent < 0 ? "−" : "+"}${Math.abs(percent)}%)`;
  };
  const passes = `${counted(steps.length - 1, "pass", "passes")} in ${duration(totalTime)}`;
  byId("summary").textContent = [change("instructions"), change("bytes"), passes].join("  ·  ");
}

function drawChart() {
  const most = (key) => steps.reduce((largest, step) => Math.max(largest, step[key]), 0);
  const [largest, slowest] = [most("bytes"), most("milliseconds")];
  byId("largest").textContent = `to ${counted(largest, "byte")}`;
  byId("slowest").textContent = `to ${duration(slowest)}`;
  const bar = (share) => {
    const made = element("span", "");
    made.style.height = `${100 * share || 0}%`;
    return made;
  };
  steps.forEach((step, index) => {
    const bars = [bar(step.bytes / largest), bar(step.milliseconds / slowest)];
    const column = stepButton(index, step.changes ? "" : "idle", ...bars);
    column.tabIndex = -1; // the list has the same buttons
    byId("chart").append(column);
  });
}

function drawSteps() {
  const list = byId("steps");
  const entry = (index, name, size, time) =>
    stepButton(index, "", element("span", "", name), size, element("small", "", time));
  list.append(entry(0, "input", element("span", "", count(steps[0].instructions)), ""));
  let fold = null;
  steps.slice(1).forEach((step, previous) => {
    const size = difference(step.instructions - steps[previous].instructions);
    const button = entry(previous + 1, step.name, size, duration(step.milliseconds));
    if (step.changes) {
      fold = null;
      list.append(button);
      return;
    }
    fold ??= list.appendChild(element("details", "", element("summary", "")));
    fold.append(button);
    fold.firstChild.textContent = `${counted(fold.children.length - 1, "pass", "passes")} changed nothing`;
  });
  const total = difference(steps.at(-1).instructions - steps[0].instructions);
  list.append(entry(WHOLE_RUN, "whole run", total, duration(totalTime)));
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const stops = [...steps.keys(), WHOLE_RUN].filter((index) => index === WHOLE_RUN || steps[index].changes);
  if (event.key === "j") show(stops.find((index) => index > state.step) ?? state.step);
  else if (event.key === "k") show(stops.findLast((index) => index < state.step) ?? state.step);
  else if (event.key === "n") goToNextUse();
  else if (event.key === "Escape") select(null, state.selected?.current);
}

function showAddress() {
  const [, index, view] = /^#(\d+)-(listing|assembly)$/.exec(location.hash) ?? [];
  if (index <= WHOLE_RUN) return show(Number(index), view);
  for (const each of ["listing", "assembly"]) {
    const firstChange = steps.findIndex((step, at) => at && step.changes?.[each].length);
    if (firstChange > 0) return show(firstChange, each);
  }
  show(0);
}

drawSummary();
drawChart();
drawSteps();
for (const view of ["listing", "assembly"]) byId(view).onclick = () => show(state.step, view);
byId("whole").onchange = () => {
  foldUnchanged();
  draw();
};
byId("next-use").onclick = goToNextUse;
viewport.onscroll = onScroll;
window.onresize = draw;
window.onhashchange = showAddress;
document.onkeydown = onKey;
showAddress();
