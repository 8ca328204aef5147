// Laying time across a page.
"use strict";

const SHORTEST_RANGE = 0.001;

/** A stretch of time, laid across the width of a track. */
class TimeRange {
  /** @param {number} start @param {number} end */
  constructor(start, end) {
    this.start = start;
    // Adding the length to the start could round to less than `end`, and hide what lies there.
    this.end = Math.max(end, start + SHORTEST_RANGE);
    this.length = this.end - start;
  }

  overlaps({ start, end }) {
    return end >= this.start && start <= this.end;
  }

  /** As long, but moved so as not to stick out of a longer range. @param {TimeRange} whole */
  within(whole) {
    if (this.end > whole.end) return new TimeRange(whole.end - this.length, whole.end);
    return this.start < whole.start ? new TimeRange(whole.start, whole.start + this.length) : this;
  }

  shareAt(time) {
    return Math.min(1, Math.max(0, (time - this.start) / this.length));
  }

  /** Puts an element over a part of the range. */
  place(placed, start, end) {
    placed.style.left = percent(this.shareAt(start));
    placed.style.width = percent(this.shareAt(end) - this.shareAt(start));
    return placed;
  }

  /** The share of the range that any of the spans covers. */
  coverage(spans) {
    let covered = 0;
    let reached = 0;
    for (const span of [...spans].sort((a, b) => a.start - b.start)) {
      const end = this.shareAt(span.end);
      covered += Math.max(0, end - Math.max(reached, this.shareAt(span.start)));
      reached = Math.max(reached, end);
    }
    return covered;
  }

  /** Round times to mark, counted from `origin`. */
  ticks(origin, most) {
    const steps = [0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30];
    steps.push(...[1, 2, 5, 10, 15, 30, 60, 120, 360, 720].map((minutes) => 60 * minutes));
    const wanted = this.length / most;
    const step = steps.find((size) => size >= wanted) ?? 86400 * Math.ceil(wanted / 86400);
    const ticks = [];
    for (let n = Math.ceil((this.start - origin) / step); origin + n * step <= this.end; ++n) {
      ticks.push({ time: origin + n * step, label: formatTick(n * step, step) });
    }
    return ticks;
  }
}

/** @param {number} seconds @param {number} step */
function formatTick(seconds, step) {
  const sign = seconds < 0 ? "−" : "";
  const size = Math.abs(seconds);
  if (step >= 3600) return `${sign}${size / 3600} h`;
  if (step >= 60) return `${sign}${size / 60} min`;
  return `${sign}${size.toFixed(Math.max(0, Math.ceil(-Math.log10(step))))} s`;
}
