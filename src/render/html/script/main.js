// One selection, kept in the address, that every part of the page follows; and the search.

const MOST_FOUND = 12;
/** Marks the step in the history before which going back would leave the page. */
const FIRST_VISIT = "first";

const flame = new Flame();
const search = /** @type {HTMLInputElement} */ (byId("search"));

/** @param {number} selected */
function select(selected) {
  if (selected >= data.entries.length) return;
  showButterfly(selected);
  showListing(selected);
  flame.select(selected);
  for (const link of document.querySelectorAll("a.line")) {
    link.classList.toggle("current", link.getAttribute("href") === addressOf(selected));
  }
}

/** The selected entry, unless the address is that of a section. */
function entryInAddress() {
  const entry = /^(?:#e(\d+))?$/.exec(location.hash);
  return entry && Number(entry[1] ?? 0);
}

function followAddress() {
  const entry = entryInAddress();
  if (entry !== null) select(entry);
  byId("back").toggleAttribute("disabled", history.state === FIRST_VISIT);
}

function goBack() {
  if (history.state !== FIRST_VISIT) history.back();
}

function showFound() {
  const words = search.value.toLowerCase().split(" ").filter(Boolean);
  const matching = [...data.entries.keys()].filter((index) => {
    const { place, name, title, source } = data.entries[index];
    const text = `${place} ${name} ${title} ${source}`.toLowerCase();
    return words.every((word) => text.includes(word));
  });
  matching.sort((a, b) => figuresOf(b).fraction - figuresOf(a).fraction);
  const rows = matching.slice(0, MOST_FOUND).map((index) => rowOf(index));
  byId("found").replaceChildren(...(rows.length > 0 ? rows : [make("p", "empty", "Nothing in this page matches.")]));
  byId("found").hidden = words.length === 0;
}

function closeSearch() {
  search.value = "";
  byId("found").hidden = true;
}

/**
 * A link to an entry from elsewhere on the page brings its butterfly into view.
 * @param {MouseEvent} event
 */
function onClick({ target }) {
  if (!(target instanceof Element) || target === search) return;
  closeSearch();
  if (!target.closest('a[href^="#e"]:not([href="#explorer"])') || target.closest("#explorer")) return;
  byId("explorer").scrollIntoView({ block: "nearest" });
  focusButterfly();
}

history.replaceState(FIRST_VISIT, "");
for (const part of ["butterfly", "listing", "fixes", "finder"].map(byId)) {
  onKeys(part, { ArrowUp: () => moveFocus(part, -1), ArrowDown: () => moveFocus(part, 1) });
}
onKeys(search, { Enter: () => search.value && byId("found").querySelector("a")?.click() });
onKeys(document.documentElement, { "/": () => search.focus(), Escape: closeSearch, Backspace: goBack });
search.addEventListener("input", showFound);
byId("back").addEventListener("click", goBack);
addEventListener("click", onClick);
addEventListener("hashchange", followAddress);
byId("back").toggleAttribute("disabled", true);
select(entryInAddress() ?? 0);
