// The data that explorer.rs writes, and the rows that show it. Text only ever becomes text nodes.

/**
 * @typedef {{fraction: number, percent: string, interval: string, evidence: string, speedup: string}} Figures
 * @typedef {{name: string, title: string, place: string, source: string, own: boolean, figures: number,
 *   home: number, isFunction: boolean, colour: number, at: [listing: number, line: number] | null}} Entry
 * @typedef {{steps: [entry: number, figures: number][], more: number}} Wing
 * @typedef {[entry: number, figures: number, parent: number | null, depth: number, start: number]} PackedBox
 * @typedef {{fraction: number, percent: string, entry: number | null}} Margin
 * @typedef {{path: string, note: string, lines: [number: number, text: string, margin: Margin | null][]}} Listing
 * @typedef {{entries: Entry[], figures: Figures[], butterflies: {callers: Wing, callees: Wing}[],
 *   boxes: PackedBox[], listings: Listing[], outcome: string}} Data
 */

/** @type {Data} */
const data = JSON.parse(byId("data").textContent);

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} classes
 * @param {(Node | string)[]} children
 */
function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  element.className = classes;
  element.append(...children);
  return element;
}

/**
 * The address that selects an entry, so that the browser's history walks back through selections.
 * @param {number} entry
 */
function addressOf(entry) {
  return `#e${entry}`;
}

/** @param {number} entry */
function figuresOf(entry) {
  return data.figures[data.entries[entry].figures];
}

/** @param {Entry} entry */
function labelOf(entry) {
  const label = make("span", entry.own ? "label" : "label library");
  if (entry.place) label.append(make("span", "place", entry.place), " ");
  label.append(make("span", "name", entry.name));
  if (entry.source) label.append(" ", make("code", "", entry.source));
  label.title = entry.title;
  return label;
}

/**
 * A link to an entry, with its own figures or those of a step that leads to it.
 * @param {number} entry
 * @param {Figures} figures
 */
function rowOf(entry, figures = figuresOf(entry)) {
  const share = make("span", "share", make("b", "", figures.percent), " ", make("span", "faint", figures.interval));
  const evidence = make("span", "evidence", figures.evidence);
  const row = make("a", "row filled", share, evidence, labelOf(data.entries[entry]));
  row.style.setProperty("--fraction", String(figures.fraction));
  row.setAttribute("href", addressOf(entry));
  return row;
}

/**
 * Moves the keyboard's focus to a later or an earlier link or field in a part of the page.
 * @param {HTMLElement} part
 * @param {number} step
 */
function moveFocus(part, step) {
  const stops = /** @type {HTMLElement[]} */ ([...part.querySelectorAll("a[href], input")]);
  stops[stops.findIndex((stop) => stop === document.activeElement) + step]?.focus();
}

/**
 * Scrolls a pane, and not the page, so that one of its children is in the middle.
 * @param {HTMLElement} pane
 * @param {HTMLElement} child
 */
function centre(pane, child) {
  pane.scrollTop = child.offsetTop - (pane.clientHeight - child.offsetHeight) / 2;
}
