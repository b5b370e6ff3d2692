// The source around the selected line, with each sampled line's fraction in the margin.

/** @param {number} selected */
function showListing(selected) {
  const pane = byId("listing");
  const { at } = data.entries[selected];
  if (!at) {
    byId("listing-title").textContent = "";
    pane.replaceChildren(make("p", "empty", "This page has no source for it."));
    return;
  }
  const { path, note, lines } = data.listings[at[0]];
  const hadFocus = pane.contains(document.activeElement);
  const sheet = make("div", note ? "sheet sparse" : "sheet");
  const rows = lines.map(([number, text, margin], index) => {
    const row = sourceLine(number, text, margin);
    row.classList.toggle("after-gap", index > 0 && lines[index - 1][0] !== number - 1);
    sheet.append(row);
    return row;
  });
  byId("listing-title").textContent = note ? `${path} · ${note}` : path;
  pane.replaceChildren(sheet);
  const current = rows[lines.findIndex(([number]) => number === at[1])];
  if (!current) return;
  current.classList.add("current");
  centre(pane, current);
  if (hadFocus) current.focus({ preventScroll: true });
}

/**
 * @param {number} number
 * @param {string} text
 * @param {Margin | null} margin
 */
function sourceLine(number, text, margin) {
  const figure = make("span", "margin", margin?.percent ?? "");
  const row = make("a", "", figure, make("span", "faint", String(number)), make("code", "", text));
  if (margin) figure.style.setProperty("--fraction", String(margin.fraction));
  if (margin && margin.entry !== null) {
    row.setAttribute("href", addressOf(margin.entry));
    row.tabIndex = -1;
  }
  return row;
}
