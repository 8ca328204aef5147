// Reading and zooming the waterfall with a mouse, a finger or the keyboard.
"use strict";

const LEAST_PIXELS_TO_DRAG = 5;
// A finger misses a thin bar, so a tap takes the nearest one within this.
const PIXELS_OF_REACH = 24;

/**
 * @typedef {Object} Chart What the controls need of the waterfall.
 * @property {HTMLElement} scroller
 * @property {(bar: Element) => ?Span} spanOf
 * @property {(span: Span) => Node[]} describe
 * @property {() => TimeRange} range
 * @property {(range: ?TimeRange) => void} zoom Null zooms out.
 * @property {() => void} onReadingChanged
 */

class WaterfallControls {
  selection = element("div", "selection");
  tooltip = element("div", "tooltip");

  #chart;
  #hasMouse = false;
  #isDragging = false;
  /** The bar that was tapped, or reached with the keyboard. @type {?Element} */
  #chosen = null;

  /** @param {Chart} chart */
  constructor(chart) {
    this.#chart = chart;
    this.selection.hidden = this.tooltip.hidden = true;
    this.tooltip.role = "status";

    const { scroller } = chart;
    scroller.tabIndex = 0;
    scroller.role = "application";
    scroller.ariaLabel = "Waterfall. Arrow keys read the bars, + and - zoom, and Escape zooms out.";
    scroller.ondblclick = () => chart.zoom(null);
    scroller.onpointerdown = (event) => this.#followDrag(event);
    scroller.onpointermove = scroller.onpointerleave = (event) => this.#followMouse(event);
    scroller.onkeydown = (event) => this.#obey(event);
    scroller.onblur = () => this.choose(null);
  }

  /** While this holds, a redraw would move things under the reader. */
  get isReading() {
    return this.#hasMouse || this.#isDragging || this.#chosen !== null;
  }

  /** @param {?Element} bar */
  choose(bar) {
    this.#chosen?.classList.remove("chosen");
    this.#chosen = bar;
    bar?.classList.add("chosen");
    bar?.scrollIntoView({ block: "nearest" });
    const box = bar?.getBoundingClientRect();
    this.#showTooltip(bar, box?.left, box?.bottom);
    this.#chart.onReadingChanged();
  }

  /** A redraw makes new bars. This finds the chosen one among them. */
  chooseAgain() {
    if (!this.#chosen) return this.#showTooltip(null);
    const before = this.#chart.spanOf(this.#chosen);
    const isSame = (span) => {
      const keys = ["job", "stage", "partition", "start"];
      return keys.every((key) => span[key] === before[key]);
    };
    const bars = this.#rows().flat();
    this.choose(bars.find((bar) => isSame(this.#chart.spanOf(bar))) ?? null);
  }

  /** Around the chosen bar if there is one. @param {number} factor Of the range's length. */
  zoomBy(factor) {
    const { start, end } = this.#chosen ? this.#chart.spanOf(this.#chosen) : this.#chart.range();
    const half = (factor * this.#chart.range().length) / 2;
    this.#chart.zoom(new TimeRange((start + end) / 2 - half, (start + end) / 2 + half));
  }

  /** @returns {Element[][]} The bars of each row of each job, in the order that they start. */
  #rows() {
    const rows = this.#chart.scroller.querySelectorAll(".job .row");
    return [...rows].map((row) => [...row.querySelectorAll(".bar")]);
  }

  /** @param {?Element} bar @param {number} x @param {number} y */
  #showTooltip(bar, x, y) {
    const span = bar && this.#chart.spanOf(bar);
    const { tooltip } = this;
    tooltip.hidden = !span;
    if (!span) return;
    tooltip.replaceChildren(...this.#chart.describe(span));
    const within = (wanted, most) => `${Math.max(0, Math.min(wanted, most))}px`;
    tooltip.style.left = within(x + 12, innerWidth - tooltip.offsetWidth - 20);
    tooltip.style.top = within(y + 14, innerHeight - tooltip.offsetHeight - 8);
  }

  /** @param {PointerEvent} event */
  #followMouse({ type, pointerType, target, clientX, clientY }) {
    if (pointerType !== "mouse") return;
    this.#hasMouse = type === "pointermove";
    if (this.#chosen) this.choose(null);
    this.#showTooltip(target, clientX, clientY);
    this.#chart.onReadingChanged();
  }

  /** @param {KeyboardEvent} event */
  #obey(event) {
    const action = {
      ArrowLeft: () => this.#move(0, -1),
      ArrowRight: () => this.#move(0, 1),
      ArrowUp: () => this.#move(-1, 0),
      ArrowDown: () => this.#move(1, 0),
      "+": () => this.zoomBy(1 / 2),
      "=": () => this.zoomBy(1 / 2),
      "-": () => this.zoomBy(2),
      Escape: () => {
        this.choose(null);
        this.#chart.zoom(null);
      },
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  /** @param {number} down @param {number} across */
  #move(down, across) {
    const rows = this.#rows();
    const row = rows.findIndex((bars) => bars.includes(this.#chosen));
    if (row < 0) return this.choose(rows[0]?.[0] ?? null);
    const bars = rows[row + down] ?? rows[row];
    const place = rows[row].indexOf(this.#chosen) + across;
    this.choose(bars[Math.max(0, Math.min(place, bars.length - 1))]);
  }

  /** @param {PointerEvent} tap @returns {?Element} */
  #barNear({ target, clientX, clientY }) {
    if (target.matches(".bar")) return target;
    let nearest = { bar: null, distance: PIXELS_OF_REACH };
    for (const bar of target.closest(".track").querySelectorAll(".bar")) {
      const { left, right, top, bottom } = bar.getBoundingClientRect();
      const distance = Math.hypot(
        Math.max(0, left - clientX, clientX - right),
        Math.max(0, top - clientY, clientY - bottom),
      );
      if (distance < nearest.distance) nearest = { bar, distance };
    }
    return nearest.bar;
  }

  /** Zooms to a drag across the tracks, or reads the bar that is tapped. @param {PointerEvent} press */
  #followDrag(press) {
    if (press.button !== 0 || !press.target.closest(".track")) return;
    const { scroller } = this.#chart;
    const track = scroller.querySelector(".track").getBoundingClientRect();
    const edgesOf = ({ clientX }) =>
      [press.clientX, clientX]
        .map((x) => Math.min(track.right, Math.max(track.left, x)))
        .sort((a, b) => a - b);
    const drag = new AbortController();
    const during = (type, listener) => addEventListener(type, listener, { signal: drag.signal });
    this.#isDragging = true;
    drag.signal.onabort = () => {
      this.selection.hidden = true;
      this.#isDragging = false;
    };

    during("pointercancel", () => drag.abort());
    during("pointermove", (event) => {
      const [left, right] = edgesOf(event);
      this.selection.hidden = false;
      this.selection.style.left = `${left - scroller.getBoundingClientRect().left}px`;
      this.selection.style.width = `${right - left}px`;
    });
    during("pointerup", (event) => {
      drag.abort();
      const [left, right] = edgesOf(event);
      const { start, length } = this.#chart.range();
      const timeAt = (x) => start + (length * (x - track.left)) / track.width;
      if (right - left >= LEAST_PIXELS_TO_DRAG) {
        this.#chart.zoom(new TimeRange(timeAt(left), timeAt(right)));
      } else if (press.pointerType !== "mouse") {
        this.choose(this.#barNear(press));
      }
    });
  }
}
