// Light and dark. The page follows the system until the reader chooses.

function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
}

/**
 * Runs the action of a key that is pressed inside `target`, unless it is typed into a field or is
 * part of one of the browser's shortcuts.
 * @param {HTMLElement} target
 * @param {Record<string, () => void>} actions
 */
function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    const isTyped = event.target instanceof HTMLInputElement && /^(.|Backspace)$/.test(event.key);
    const isTaken = isTyped || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
    if (isTaken || !Object.hasOwn(actions, event.key)) return;
    event.preventDefault();
    actions[event.key]();
  });
}

document.getElementById("theme")?.addEventListener("click", switchTheme);
onKeys(document.documentElement, { t: switchTheme });
