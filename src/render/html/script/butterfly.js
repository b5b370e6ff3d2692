// The selected line between its callers and its callees.

/** @param {number} selected */
function showButterfly(selected) {
  const pane = byId("butterfly");
  const hadFocus = pane.contains(document.activeElement);
  const butterfly = data.butterflies.at(selected);
  const body = bodyOf(selected);
  if (butterfly) {
    // The largest steps lie next to the selection, so that they are in view when the pane scrolls.
    const callers = rowsOf(butterfly.callers, selected, "No own code calls it.").toReversed();
    const callees = rowsOf(butterfly.callees, selected, "It calls nothing that was sampled.");
    pane.replaceChildren(
      make("div", "wing callers", make("h3", "", "Callers"), ...callers),
      body,
      make("div", "wing callees", make("h3", "", "Callees"), ...callees),
    );
  } else {
    pane.replaceChildren(body, make("p", "empty", "This page has no room for its callers and callees. --focus shows them."));
  }
  centre(pane, body);
  if (hadFocus) focusButterfly();
}

function focusButterfly() {
  byId("butterfly").querySelector(/** @type {"a"} */ (".body a"))?.focus({ preventScroll: true });
}

/** @param {number} selected */
function bodyOf(selected) {
  const { speedup } = figuresOf(selected);
  const body = make("div", "body", rowOf(selected));
  if (speedup) body.append(make("p", "", make("strong", "gain", speedup), data.outcome));
  return body;
}

/**
 * A wing's rows, largest first.
 * @param {Wing} wing
 * @param {number} selected
 * @param {string} whenEmpty
 */
function rowsOf(wing, selected, whenEmpty) {
  const rows = wing.steps.map(([entry, figures]) => {
    const row = rowOf(entry, data.figures[figures]);
    row.classList.toggle("recursive", entry === selected);
    return row;
  });
  if (wing.more > 0) rows.push(make("p", "empty", `And ${wing.more} smaller; --focus with --top 0 lists them.`));
  return rows.length > 0 ? rows : [make("p", "empty", whenEmpty)];
}
