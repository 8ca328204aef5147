// Finding bars of the waterfall by their place on the screen, or in time.
"use strict";

// A finger misses a thin bar, so a tap takes the nearest one within this.
const PIXELS_OF_REACH = 24;

/**
 * A redraw makes new bars, so a reader's place is remembered as a moment in one row of a job.
 * @typedef {{job: number, partition: ?number, stage: string, time: number,
 *            isOnDeviceLane: boolean}} Spot
 */

class BarFinder {
  #chart;

  /** @param {Chart} chart */
  constructor(chart) {
    this.#chart = chart;
  }

  /** @returns {Element[][]} The bars of each row of each job, in the order that they start. */
  rows() {
    const rows = this.#chart.scroller.querySelectorAll(".job .row");
    return [...rows].map((row) => [...row.querySelectorAll(".bar")]);
  }

  rowsInView() {
    return this.rows().filter(([bar]) => this.#isScrolledTo(bar));
  }

  /** @param {Element} bar @param {number} time By default, the middle of what shows of the bar. */
  spotOf(bar, time = this.#middleOf(bar)) {
    const { job, partition, stage } = this.#chart.spanOf(bar);
    return { job: job.number, partition, stage, time, isOnDeviceLane: !bar.closest(".job") };
  }

  /** Zooming may have split the spot's bar into others. @param {Spot} spot @returns {?Element} */
  barAt({ job, partition, stage, time }) {
    const { spanOf } = this.#chart;
    const rows = this.rows().filter(([bar]) => spanOf(bar).job.number === job);
    const row = rows.find((bars) => bars.some((bar) => spanOf(bar).partition === partition));
    const bars = row ?? rows[0] ?? [];
    const isSame = (bar) => spanOf(bar).stage === stage && this.#secondsTo(bar, time) === 0;
    return bars.find(isSame) ?? this.nearestInTime(bars, time);
  }

  /** @param {Spot} spot */
  isInView(spot) {
    if (!this.#chart.range().overlaps({ start: spot.time, end: spot.time })) return false;
    const bar = this.barAt(spot);
    return bar !== null && (spot.isOnDeviceLane || this.#isScrolledTo(bar));
  }

  /** Half of the bars in view lie on each side of it. @returns {?Spot} */
  middleOfView() {
    const spots = this.rowsInView().flatMap((bars) => bars.map((bar) => this.spotOf(bar)));
    return spots.sort((a, b) => a.time - b.time)[Math.floor(spots.length / 2)] ?? null;
  }

  /** @param {Element[]} bars @param {number} time @returns {?Element} */
  nearestInTime(bars, time) {
    return bars.toSorted((a, b) => this.#secondsTo(a, time) - this.#secondsTo(b, time))[0] ?? null;
  }

  /** @param {PointerEvent} tap On a track. @returns {?Element} */
  nearestOnScreen({ target, clientX, clientY }) {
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

  #middleOf(bar) {
    const [span, range] = [this.#chart.spanOf(bar), this.#chart.range()];
    return (Math.max(span.start, range.start) + Math.min(span.end, range.end)) / 2;
  }

  #secondsTo(bar, time) {
    const { start, end } = this.#chart.spanOf(bar);
    return Math.max(0, start - time, time - end);
  }

  /** The axis and the devices' lanes stay at the top, and cover the jobs that scroll under them. */
  #isScrolledTo(bar) {
    const { scroller } = this.#chart;
    const { top, bottom } = bar.getBoundingClientRect();
    const head = scroller.querySelector(".head").getBoundingClientRect();
    return bottom > head.bottom && top < scroller.getBoundingClientRect().bottom;
  }
}
