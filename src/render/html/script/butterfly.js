// The selected line between its callers and its callees.

/** @param {number} selected */
function showButterfly(selected) {
  const pane = byId("butterfly");
  const hadFocus = pane.contains(document.activeElement);
  const butterfly = data.butterflies.at(selected);
  const body = bodyOf(selected);
  if (butterfly) {
    const callers = wingOf(butterfly.callers, selected, "Callers", "No own code calls it.");
    const callees = wingOf(butterfly.callees, selected, "Callees", "It calls nothing that was sampled.");
    pane.replaceChildren(callers, body, callees);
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
 * @param {Wing} wing
 * @param {number} selected
 * @param {string} title
 * @param {string} whenEmpty
 */
function wingOf(wing, selected, title, whenEmpty) {
  const part = make("div", `wing ${title.toLowerCase()}`, make("h3", "", title));
  for (const [entry, figures] of wing.steps) {
    const row = rowOf(entry, data.figures[figures]);
    row.classList.toggle("recursive", entry === selected);
    part.append(row);
  }
  if (wing.more > 0) part.append(make("p", "empty", `And ${wing.more} smaller; --focus with --top 0 lists them.`));
  if (wing.steps.length === 0) part.append(make("p", "empty", whenEmpty));
  return part;
}
