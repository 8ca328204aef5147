// The waterfall, for both the dashboard and `grotto timeline --html`: a lane for each device, and
// under them a row for each partition of each job. Times are in seconds since the daemon started.
"use strict";

/**
 * @typedef {{number: number, id: string, kind: string, spans: Array[]}} Job As page_json.cpp writes it.
 * @typedef {{devices: string[], jobs: Job[]}} Recording
 * @typedef {{job: Job, stage: string, start: number, end: number, partition: ?number,
 *            device: ?number, isDeviceWork: boolean}} Span
 */

const STAGES_IN_ORDER = [
  "queue", "decode", "compile", "load-key", "witness", "upload", "device",
  "quotient", "msm-h", "msm-l", "msm-a", "msm-b", "running", "verify",
];
const DEVICE_COLOURS = 8;
const SHORTEST_RANGE = 0.001;
const LEAST_PIXELS_TO_DETAIL = 16;
// Rows shrink to fit, down to a height at which the stages can still be told apart.
const ROW_PIXELS = { least: 3, most: 16, toLabel: 11 };

/** @param {Job} job @returns {Span[]} */
function spansOf(job) {
  return job.spans.map(([stage, start, end, partition, device, isDeviceWork]) => {
    return { job, stage, start, end, partition, device, isDeviceWork };
  });
}

/**
 * A "device" span sums up the device's own stages, so only one of the two is drawn: the stages if
 * there is room to tell them apart.
 * @param {Span[]} row @param {number} shortestToDetail In seconds.
 */
function atLegibleDetail(row, shortestToDetail) {
  const summed = row.filter((span) => {
    return span.stage === "device" && span.end - span.start < shortestToDetail;
  });
  return row.filter((span) => {
    if (span.stage === "device") return summed.includes(span);
    const isWithin = (whole) => whole.start <= span.start && span.end <= whole.end;
    return !(span.isDeviceWork && summed.some(isWithin));
  });
}

/** @param {Span} span */
function isOnDevice(span) {
  return span.isDeviceWork || span.stage === "device";
}

/** @param {Span[]} spans @returns {[number, number]} */
function extentOf(spans) {
  if (spans.length === 0) return [0, 0];
  return [
    spans.reduce((least, span) => Math.min(least, span.start), Infinity),
    spans.reduce((most, span) => Math.max(most, span.end), 0),
  ];
}

/**
 * Sorts a job's spans into rows, one a partition. What the job does as a whole goes in the first.
 * @param {Span[]} spans @returns {Span[][]}
 */
function rowsOf(spans) {
  const partitions = [...new Set(spans.flatMap((span) => span.partition ?? []))];
  partitions.sort((a, b) => a - b);
  const rows = Array.from({ length: Math.max(1, partitions.length) }, () => []);
  for (const span of spans) rows[Math.max(0, partitions.indexOf(span.partition))].push(span);
  return rows;
}

/** A stretch of time, laid across the width of a track. */
class TimeRange {
  /** @param {number} start @param {number} end */
  constructor(start, end) {
    this.start = start;
    this.length = Math.max(end - start, SHORTEST_RANGE);
    this.end = start + this.length;
  }

  overlaps({ start, end }) {
    return end >= this.start && start <= this.end;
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

class Waterfall {
  #isLive;
  /** @type {?{devices: string[], jobs: Span[][], range: TimeRange}} */
  #shown = null;
  /** What was shown when the reader zoomed in, which then stands still. */
  #zoomed = null;
  /** @type {WeakMap<Element, Span>} */
  #spanOfBar = new WeakMap();

  #legend = element("div", "legend");
  #hint = element("span", "hint");
  #reset = element("button", "reset", "Zoom out");
  #head = element("div", "head");
  #jobs = element("div", "jobs");
  #selection = element("div", "selection");
  #tooltip = element("div", "tooltip");
  #scroller = element("div", "scroller", this.#head, this.#jobs);
  #root;

  /**
   * A live one counts time back from its right edge, and keeps the newest jobs in view.
   * @param {HTMLElement} root
   */
  constructor(root, { isLive = false } = {}) {
    this.#root = root;
    this.#isLive = isLive;
    root.classList.add("waterfall");
    root.dataset.colour = "stage";
    root.append(
      element("div", "toolbar", this.#legend, this.#hint, this.#reset, this.#colourChoice()),
      element("div", "chart", this.#scroller, this.#selection),
      this.#tooltip,
    );
    this.#selection.hidden = this.#tooltip.hidden = true;

    this.#reset.onclick = this.#scroller.ondblclick = () => this.#zoom(null);
    this.#scroller.onpointerdown = (event) => this.#select(event);
    this.#scroller.onpointermove = (event) => this.#describe(event);
    this.#scroller.onpointerleave = () => (this.#tooltip.hidden = true);
    addEventListener("resize", () => this.#draw());
  }

  /** @param {Recording} recording @param {number} start @param {number} end */
  show({ devices, jobs }, start, end) {
    this.#shown = { devices, jobs: jobs.map(spansOf), range: new TimeRange(start, end) };
    if (!this.#zoomed) this.#draw();
  }

  #draw() {
    const view = this.#zoomed ?? this.#shown;
    if (!view) return;
    const { devices, range } = view;
    const { scrollTop, scrollHeight, clientHeight, clientWidth } = this.#scroller;
    const shortestToDetail = (range.length * LEAST_PIXELS_TO_DETAIL) / clientWidth;
    const jobs = view.jobs
      .map((spans) => rowsOf(spans.filter((span) => range.overlaps(span))))
      .map((rows) => rows.map((row) => atLegibleDetail(row, shortestToDetail)))
      .filter((rows) => rows.some((row) => row.length > 0));
    const spans = jobs.flat(2);

    this.#reset.hidden = !this.#zoomed;
    this.#hint.textContent = this.#zoomed && this.#isLive ? "Paused" : "Drag to zoom";
    this.#drawLegend(spans, devices);
    this.#head.replaceChildren(
      this.#axis(range),
      ...devices.map((name, device) => this.#deviceLane(name, device, spans, range)),
    );
    this.#drawJobs(jobs, range, devices.length > 1);

    const wasAtEnd = scrollTop + clientHeight >= scrollHeight - 2;
    this.#scroller.scrollTop = this.#isLive && wasAtEnd ? this.#scroller.scrollHeight : scrollTop;
  }

  #colourChoice() {
    const choice = element("select", "", new Option("By stage", "stage"));
    choice.append(new Option("By device", "device"));
    choice.ariaLabel = "Colours";
    choice.onchange = () => {
      this.#root.dataset.colour = choice.value;
      this.#draw();
    };
    return choice;
  }

  #drawLegend(spans, devices) {
    const entry = (text, span) => element("span", "", this.#coloured("swatch", span), text);
    if (this.#root.dataset.colour === "device") {
      this.#legend.replaceChildren(
        entry("host", { stage: "", device: null }),
        ...devices.map((_, device) => entry(`device ${device}`, { stage: "", device })),
      );
      return;
    }
    const present = new Set(spans.map((span) => span.stage));
    const stages = new Set([...STAGES_IN_ORDER.filter((stage) => present.has(stage)), ...present]);
    this.#legend.replaceChildren(
      ...[...stages].map((stage) => entry(stage, { stage, device: null })),
    );
  }

  #axis(range) {
    const origin = this.#isLive ? (this.#zoomed?.origin ?? range.end) : 0;
    const ticks = range.ticks(origin, Math.max(2, this.#scroller.clientWidth / 130));
    const marks = ticks.map(({ time, label }) => {
      return range.place(element("span", "tick", label), time, time);
    });
    const label = element("div", "label", this.#isLive ? "Before now" : "Since the daemon started");
    return element("div", "line axis", label, element("div", "track", ...marks));
  }

  #deviceLane(name, device, spans, range) {
    const here = spans.filter((span) => span.device === device && span.stage !== "upload");
    const busy = range.coverage(here.filter(isOnDevice));
    // What overtakes is shorter than what it overtook, so the shortest are drawn last, on top.
    here.sort((a, b) => b.end - b.start - (a.end - a.start));
    const row = element("div", "row");
    for (const span of here) row.append(this.#bar(span, range));
    const label = element(
      "div",
      "label",
      element("span", "name", `${device} · ${name}`),
      element("span", "busy", `${(100 * busy).toFixed(0)}% busy`),
    );
    return element("div", "line device", label, element("div", "track", row));
  }

  /** @param {Span[][][]} jobs The rows of each. */
  #drawJobs(jobs, range, hasManyDevices) {
    const room = this.#scroller.clientHeight - this.#head.offsetHeight - 5 * jobs.length;
    const fitting = Math.floor(room / Math.max(1, jobs.flat().length));
    const height = Math.min(ROW_PIXELS.most, Math.max(ROW_PIXELS.least, fitting));
    this.#root.style.setProperty("--row", `${height}px`);

    const namesDevices = hasManyDevices && height >= ROW_PIXELS.toLabel;
    this.#jobs.replaceChildren(
      ...jobs.map((rows) => {
        const [{ job }] = rows.flat();
        const id = element("span", "name id", plain(job.id));
        id.title = id.textContent;
        const track = element("div", "track");
        for (const spans of rows) track.append(this.#partitionRow(spans, range, namesDevices));
        return element("div", "line job", element("div", "label", kindBadge(job.kind), id), track);
      }),
    );
    if (jobs.length === 0) this.#jobs.append(element("p", "empty", "No work in this time."));
  }

  #partitionRow(spans, range, namesDevice) {
    const [start, end] = extentOf(spans);
    const row = element("div", "row", range.place(element("div", "thread"), start, end));
    for (const span of spans) row.append(this.#bar(span, range));
    const work = spans.findLast(isOnDevice);
    if (namesDevice && work) row.append(range.place(element("span", "on", work.device), end, end));
    return row;
  }

  #bar(span, range) {
    const bar = range.place(this.#coloured("bar", span), span.start, span.end);
    this.#spanOfBar.set(bar, span);
    return bar;
  }

  /** The style sheet has the colours. */
  #coloured(className, { stage, device }) {
    const made = element("div", className);
    made.dataset.stage = stage;
    if (device !== null) made.dataset.device = device % DEVICE_COLOURS;
    return made;
  }

  /** @param {PointerEvent} event */
  #describe({ target, clientX, clientY }) {
    const span = this.#spanOfBar.get(target);
    const tooltip = this.#tooltip;
    tooltip.hidden = !span;
    if (!span) return;
    const places = [`job ${span.job.number}`];
    if (span.partition !== null) places.push(`partition ${span.partition}`);
    if (span.device !== null) places.push(`device ${span.device}`);
    tooltip.replaceChildren(
      element("strong", "", `${span.stage}: ${formatDuration(span.end - span.start)}`),
      element("div", "", kindBadge(span.job.kind), ` ${places.join(", ")}`),
      element("div", "id", plain(span.job.id)),
    );
    tooltip.style.left = `${Math.min(clientX + 12, innerWidth - tooltip.offsetWidth - 20)}px`;
    tooltip.style.top = `${Math.min(clientY + 14, innerHeight - tooltip.offsetHeight - 8)}px`;
  }

  /** Follows a drag across the tracks, and zooms to it. @param {PointerEvent} press */
  #select(press) {
    if (press.button !== 0 || !press.target.closest(".track")) return;
    const view = this.#zoomed ?? this.#shown;
    const track = this.#head.querySelector(".track").getBoundingClientRect();
    const edgesOf = ({ clientX }) =>
      [press.clientX, clientX]
        .map((x) => Math.min(track.right, Math.max(track.left, x)))
        .sort((a, b) => a - b);
    const drag = new AbortController();
    const during = (type, listener) => addEventListener(type, listener, { signal: drag.signal });
    drag.signal.onabort = () => (this.#selection.hidden = true);

    during("pointercancel", () => drag.abort());
    during("pointermove", (event) => {
      const [left, right] = edgesOf(event);
      this.#selection.hidden = false;
      this.#selection.style.left = `${left - this.#scroller.getBoundingClientRect().left}px`;
      this.#selection.style.width = `${right - left}px`;
    });
    during("pointerup", (event) => {
      drag.abort();
      const [left, right] = edgesOf(event);
      if (right - left < 5) return; // A click.
      const timeAt = (x) => view.range.start + (view.range.length * (x - track.left)) / track.width;
      const range = new TimeRange(timeAt(left), timeAt(right));
      this.#zoom({ origin: view.range.end, ...view, range });
    });
  }

  #zoom(view) {
    this.#zoomed = view;
    this.#draw();
  }
}
