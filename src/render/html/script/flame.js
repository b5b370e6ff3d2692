// The flame graph of call sites, outermost at the top.

/**
 * @typedef {{entry: number, figures: Figures, depth: number, start: number, parent: Box | null,
 *   children: Box[]}} Box
 */

const ROW_PIXELS = 21;
const LEAST_BOX_PIXELS = 1.5;
const LEAST_LABEL_PIXELS = 30;

class Flame {
  pane = byId("flame");
  /** @type {Box[]} */
  outermost = [];
  /** @type {Box[]} */
  boxes = [];
  /** @type {Map<Box, HTMLElement>} */
  drawn = new Map();
  /** The box that fills the width. @type {Box | null} */
  zoomed = null;
  /** The box that the keys move from. @type {Box | null} */
  cursor = null;
  selected = 0;

  constructor() {
    for (const [entry, figures, above, depth, start] of data.boxes) {
      const parent = above === null ? null : this.boxes[above];
      const box = { entry, figures: data.figures[figures], depth, start, parent, children: [] };
      this.boxes.push(box);
      (parent?.children ?? this.outermost).push(box);
    }
    onKeys(this.pane, {
      ArrowUp: () => this.step(this.cursor?.parent),
      ArrowDown: () => this.step(this.cursor ? this.cursor.children[0] : this.outermost[0]),
      ArrowLeft: () => this.step(this.sibling(-1)),
      ArrowRight: () => this.step(this.sibling(1)),
      Enter: () => this.zoom(this.cursor),
      Escape: () => this.zoom(null),
    });
    byId("zoom-out").addEventListener("click", () => this.zoom(null));
    this.pane.addEventListener("mouseleave", () => this.describe(this.cursor));
    addEventListener("resize", () => this.draw());
    this.draw();
  }

  /** @param {number} selected */
  select(selected) {
    this.selected = selected;
    if (!this.cursor || this.cursor.entry !== selected) {
      // Boxes come largest first.
      this.cursor = this.boxes.find((box) => this.isLit(box)) ?? null;
      if (this.zoomed && !(this.cursor && this.drawn.has(this.cursor))) this.zoom(null);
      const element = this.cursor && this.drawn.get(this.cursor);
      if (element) centre(byId("flame-window"), element);
    }
    this.light();
  }

  /** @param {Box} box */
  isLit(box) {
    const { isFunction, home } = data.entries[this.selected];
    return isFunction ? data.entries[box.entry].home === home : box.entry === this.selected;
  }

  light() {
    for (const [box, element] of this.drawn) {
      element.classList.toggle("lit", this.isLit(box));
      element.classList.toggle("cursor", box === this.cursor);
    }
    this.describe(this.cursor);
  }

  /** @param {Box | null} box */
  describe(box) {
    byId("flame-status").replaceChildren(box ? rowOf(box.entry, box.figures) : "");
  }

  /** @param {number} step */
  sibling(step) {
    const siblings = this.cursor?.parent?.children ?? this.outermost;
    return siblings[siblings.findIndex((box) => box === this.cursor) + step];
  }

  /**
   * A key moves the selection without adding to the browser's history.
   * @param {Box | null | undefined} box
   */
  step(box) {
    if (!box) return;
    this.cursor = box;
    if (!this.drawn.has(box)) this.zoom(box.parent);
    this.drawn.get(box)?.scrollIntoView({ block: "nearest" });
    history.replaceState(history.state, "", addressOf(box.entry));
    select(box.entry);
  }

  /** @param {Box} box */
  click(box) {
    const isSecond = box === this.cursor || box.depth < (this.zoomed?.depth ?? 0);
    this.cursor = box;
    if (isSecond) this.zoom(box);
    location.assign(addressOf(box.entry));
    this.select(box.entry);
  }

  /** @param {Box | null} box */
  zoom(box) {
    this.zoomed = box;
    this.draw();
  }

  draw() {
    const [left, span] = this.zoomed ? [this.zoomed.start, this.zoomed.figures.fraction] : [0, 1];
    const pixels = this.pane.clientWidth;
    let deepest = 0;
    this.drawn.clear();
    for (let box = this.zoomed?.parent; box; box = box.parent) this.place(box, 0, 1, pixels).classList.add("above");
    const waiting = this.zoomed ? [this.zoomed] : [...this.outermost];
    for (const box of waiting) {
      const width = box.figures.fraction / span;
      if (width * pixels < LEAST_BOX_PIXELS) continue;
      this.place(box, (box.start - left) / span, width, pixels);
      waiting.push(...box.children);
      deepest = box.depth;
    }
    this.pane.style.height = `${(deepest + 1) * ROW_PIXELS}px`;
    this.pane.replaceChildren(...this.drawn.values());
    byId("zoom-out").toggleAttribute("disabled", !this.zoomed);
    if (this.boxes.length > 0) this.light();
  }

  /**
   * @param {Box} box
   * @param {number} left From 0 to 1, as `width` is.
   * @param {number} width
   * @param {number} pixels The width of the whole graph.
   */
  place(box, left, width, pixels) {
    const { name, place, own, colour, home } = data.entries[box.entry];
    const kind = colour ? `fix-${colour}` : `${own ? "own" : "library"} shade-${home % 3}`;
    const element = make("div", `box ${kind}`);
    if (width * pixels >= LEAST_LABEL_PIXELS) element.append(name, make("span", "", place));
    element.style.left = `${100 * left}%`;
    element.style.width = `${100 * width}%`;
    element.style.top = `${box.depth * ROW_PIXELS}px`;
    element.title = `${box.figures.percent} ${place} ${name}`;
    element.addEventListener("click", () => this.click(box));
    element.addEventListener("mouseenter", () => this.describe(box));
    this.drawn.set(box, element);
    return element;
  }
}
