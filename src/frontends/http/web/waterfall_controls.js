// Reading and zooming the waterfall with a mouse, a finger or the keyboard.
"use strict";

const LEAST_PIXELS_TO_DRAG = 5;
// A mouse that stays on a bar for less than this is only on its way to somewhere else.
const DWELL_MS = 250;

/**
 * @typedef {Object} Chart What the controls need of the waterfall.
 * @property {HTMLElement} root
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
  #finder;
  #isDragging = false;
  /** The bar that was tapped, or reached with the keyboard. @type {?Element} */
  #chosen = null;
  /** What was last chosen, dwelt on or zoomed to. @type {?Spot} */
  #lookedAt = null;
  /** What was under the mouse when it last moved here. @type {?Spot} */
  #pointedAt = null;
  #dwell = 0;

  /** @param {Chart} chart */
  constructor(chart) {
    this.#chart = chart;
    this.#finder = new BarFinder(chart);
    this.selection.hidden = this.tooltip.hidden = true;
    this.tooltip.role = "status";

    const { root, scroller } = chart;
    scroller.tabIndex = 0;
    scroller.role = "application";
    scroller.ariaLabel = "Waterfall. Arrow keys read the bars, + and - zoom, and Escape zooms out.";
    scroller.ondblclick = () => chart.zoom(null);
    scroller.onpointerdown = (event) => this.#followDrag(event);
    scroller.onpointermove = scroller.onpointerleave = (event) => this.#followMouse(event);
    scroller.onblur = () => this.#choose(null);
    root.onkeydown = (event) => this.#obey(event);
  }

  /** While this holds, a redraw would move things under the reader. */
  get isReading() {
    return this.#isDragging || this.#chosen !== null;
  }

  /** A redraw makes new bars. This finds the chosen one among them. */
  chooseAgain() {
    this.#choose(this.#chosen && this.#finder.barAt(this.#lookedAt), this.#lookedAt?.time);
  }

  /** Around what the reader is looking at. @param {number} factor Of the range's length. */
  zoomBy(factor) {
    const { start, end, length } = this.#chart.range();
    const spot = this.#readersSpot() ?? this.#finder.middleOfView();
    const middle = spot?.time ?? (start + end) / 2;
    const half = (factor * length) / 2;
    this.#zoomTo(new TimeRange(middle - half, middle + half), spot);
  }

  /** @param {TimeRange} range @param {?Spot} spot It is kept in view. */
  #zoomTo(range, spot) {
    this.#lookedAt = spot;
    this.#pointedAt = null;
    this.#chart.zoom(range);
    if (spot) this.#finder.barAt(spot)?.scrollIntoView({ block: "nearest" });
  }

  /** @returns {?Spot} */
  #readersSpot() {
    const isPointing = !this.#chosen && this.#chart.scroller.matches(":hover");
    const spots = [isPointing && this.#pointedAt, this.#lookedAt, this.#pointedAt];
    return spots.find((spot) => spot && this.#finder.isInView(spot)) ?? null;
  }

  /** @param {?Element} bar @param {number} [time] */
  #choose(bar, time) {
    this.#chosen?.classList.remove("chosen");
    this.#chosen = bar;
    if (bar) {
      clearTimeout(this.#dwell);
      this.#lookedAt = this.#finder.spotOf(bar, time);
      bar.classList.add("chosen");
      bar.scrollIntoView({ block: "nearest" });
    }
    const box = bar?.getBoundingClientRect();
    this.#showTooltip(bar, box?.left, box?.bottom);
    this.#chart.onReadingChanged();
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
    clearTimeout(this.#dwell);
    if (this.#chosen) this.#choose(null);
    this.#showTooltip(target, clientX, clientY);
    if (type === "pointerleave") return;
    const spot = target.matches(".bar") ? this.#finder.spotOf(target, this.#timeAt(clientX)) : null;
    this.#pointedAt = spot;
    if (spot) this.#dwell = setTimeout(() => (this.#lookedAt = spot), DWELL_MS);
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
        this.#choose(null);
        this.#chart.zoom(null);
      },
    }[event.key];
    const isShortcut = event.ctrlKey || event.metaKey || event.altKey;
    if (!action || isShortcut || event.target.matches("select")) return;
    event.preventDefault();
    this.#chart.scroller.focus({ preventScroll: true });
    action();
  }

  /** The first key only picks the bar to start at. @param {number} down @param {number} across */
  #move(down, across) {
    const rows = this.#finder.rows();
    const row = rows.findIndex((bars) => bars.includes(this.#chosen));
    if (row < 0) {
      const spot = this.#readersSpot();
      if (spot) return this.#choose(this.#finder.barAt(spot), spot.time);
      return this.#choose(this.#finder.rowsInView()[0]?.[0] ?? null);
    }
    if (across !== 0) {
      return this.#choose(rows[row][rows[row].indexOf(this.#chosen) + across] ?? this.#chosen);
    }
    // Going up or down keeps to one moment, as a text cursor keeps to its column.
    const bar = this.#finder.nearestInTime(rows[row + down] ?? [this.#chosen], this.#lookedAt.time);
    const { start, end } = this.#chart.spanOf(bar);
    const { time } = this.#lookedAt;
    this.#choose(bar, start <= time && time <= end ? time : undefined);
  }

  #trackBox() {
    return this.#chart.scroller.querySelector(".track").getBoundingClientRect();
  }

  /** @param {number} x On the screen. */
  #timeAt(x) {
    const [{ start, length }, { left, width }] = [this.#chart.range(), this.#trackBox()];
    return start + (length * (x - left)) / width;
  }

  /** Zooms to a drag across the tracks, or chooses a tapped bar. @param {PointerEvent} press */
  #followDrag(press) {
    if (press.button !== 0 || !press.target.closest(".track")) return;
    const track = this.#trackBox();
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
      this.selection.style.left = `${left - this.#chart.scroller.getBoundingClientRect().left}px`;
      this.selection.style.width = `${right - left}px`;
    });
    during("pointerup", (event) => {
      drag.abort();
      const [left, right] = edgesOf(event);
      if (right - left < LEAST_PIXELS_TO_DRAG) {
        return this.#choose(this.#finder.nearestOnScreen(press));
      }
      const [start, end] = [this.#timeAt(left), this.#timeAt(right)];
      const barOfJob = press.target.closest(".job .row")?.querySelector(".bar");
      const spot = barOfJob ? this.#finder.spotOf(barOfJob, (start + end) / 2) : null;
      this.#choose(null);
      this.#zoomTo(new TimeRange(start, end), spot);
    });
  }
}
