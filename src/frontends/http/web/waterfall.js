// The waterfall, for both the dashboard and `grotto timeline --html`: a lane for each device, and
// under them a row for each partition of each job. Times are in seconds since the daemon started.
"use strict";

const STAGES_IN_ORDER = [
  "queue", "decode", "compile", "load-key", "witness", "wait", "upload", "device",
  "quotient", "msm-h", "msm-l", "msm-a", "msm-b", "stream-key", "running", "verify", "unfinished",
  "no-proof",
];
const DEVICE_COLOURS = 8;
const LEAST_PIXELS_TO_DETAIL = 16;
// Rows shrink to fit, down to a height at which the stages can still be told apart.
const ROW_PIXELS = { least: 3, most: 16, toLabel: 11 };
// A longer queue is drawn as one line, or it would crowd out the jobs that are being worked on.
const MOST_QUEUED_TO_LIST = 3;

/** @typedef {{devices: Device[], jobs: Span[][], range: TimeRange, startDate: number}} View */

class Waterfall {
  /** Only a live waterfall has one. @type {?Hold} */
  #hold = null;
  /** @type {?View} */
  #latest = null;
  /** It falls behind the latest while it is zoomed, or is being read. @type {?View} */
  #drawn = null;
  /** @type {?TimeRange} */
  #zoomed = null;
  /** @type {WeakMap<Element, Span>} */
  #spanOfBar = new WeakMap();

  /** Where the jobs are scrolled to until the reader scrolls them. */
  #restingTop = 0;

  #legend = element("div", "legend");
  #listsQueue = Object.assign(element("input"), { type: "checkbox" });
  #queueChoice = element("label", "", this.#listsQueue, "List the queue");
  #zoomIn = element("button", "zoom-in", "Zoom in");
  #reset = element("button", "reset", "Zoom out");
  #head = element("div", "head");
  #jobs = element("div", "jobs");
  #scroller = element("div", "scroller", this.#head, this.#jobs);
  #controls;
  #root;

  /**
   * A live one counts time back from its right edge, and keeps the newest work in view.
   * @param {HTMLElement} root
   */
  constructor(root, { isLive = false } = {}) {
    this.#root = root;
    this.#controls = new WaterfallControls({
      root,
      scroller: this.#scroller,
      spanOf: (bar) => this.#spanOfBar.get(bar),
      describe: (span) => this.#describe(span),
      range: () => this.#zoomed ?? this.#drawn.range,
      zoom: (range) => this.#zoom(range),
      onReadingChanged: () => this.#hold?.review(),
    });
    root.classList.add("waterfall");
    root.dataset.colour = "stage";
    const hint = element("span", "hint", "Drag to zoom");
    const choices = [this.#queueChoice, hint, this.#zoomIn, this.#reset, this.#colourChoice()];
    root.append(
      element("div", "toolbar", this.#legend, ...choices),
      element("div", "chart", this.#scroller, this.#controls.selection),
      this.#controls.tooltip,
    );
    const otherReason = () => this.#reasonToHold();
    if (isLive) this.#hold = new Hold(root, { mouseArea: this.#scroller, otherReason });
    this.#latest = this.#drawn = { devices: [], jobs: [], range: new TimeRange(0, 0) };
    this.#queueChoice.hidden = true;
    this.#listsQueue.onchange = () => this.#draw();
    this.#zoomIn.onclick = () => this.#controls.zoomBy(1 / 2);
    this.#reset.onclick = () => this.#zoom(null);
    addEventListener("resize", () => this.#draw());
  }

  /** @param {Recording} recording @param {number} start @param {number} end */
  show({ devices, jobs, start_date: startDate }, start, end) {
    const inOrder = jobs.map(spansOf).sort((a, b) => progressOf(a) - progressOf(b));
    this.#latest = { devices, jobs: inOrder, range: new TimeRange(start, end), startDate };
    const isAnotherDaemon = startDate !== this.#drawn.startDate;
    if (isAnotherDaemon || !this.#hold?.review()) this.#zoom(null);
  }

  get #isLive() {
    return this.#hold !== null;
  }

  #reasonToHold() {
    if (this.#zoomed) return "it is zoomed";
    return this.#controls.isReading ? "a bar is chosen" : "";
  }

  /** @param {?TimeRange} range Null, or more than there is, zooms out and catches up. */
  #zoom(range) {
    const whole = this.#drawn.range;
    // Zooming in and out again may round to a little less than the whole.
    this.#zoomed = range && range.length < 0.9999 * whole.length ? range.within(whole) : null;
    if (!this.#zoomed) this.#drawn = this.#latest;
    this.#draw();
  }

  #draw() {
    const { devices } = this.#drawn;
    const range = this.#zoomed ?? this.#drawn.range;
    const { scrollTop, scrollHeight, clientHeight, clientWidth } = this.#scroller;
    const shortestToDetail = (range.length * LEAST_PIXELS_TO_DETAIL) / clientWidth;
    const queued = this.#drawn.jobs.filter((spans) => progressOf(spans) === PROGRESS.queued);
    const isQueueDeep = queued.length > MOST_QUEUED_TO_LIST;
    const folded = new Set(isQueueDeep && !this.#listsQueue.checked ? queued : []);
    const jobs = this.#drawn.jobs
      .filter((spans) => !folded.has(spans))
      .map((spans) => visibleRows(spans, range, shortestToDetail))
      .filter((rows) => rows.length > 0);
    const spans = [...jobs.flat(2), ...[...folded].flat().filter((span) => range.overlaps(span))];

    this.#reset.disabled = !this.#zoomed;
    this.#queueChoice.hidden = !isQueueDeep;
    this.#drawLegend(spans, devices);
    this.#head.replaceChildren(
      this.#axis(range),
      ...devices.map((device) => this.#deviceLane(device, spans, range)),
      ...(isQueueDeep ? [this.#queueLane(queued, range)] : []),
    );
    this.#root.style.setProperty("--head", `${this.#head.offsetHeight}px`);
    this.#drawJobs(jobs, range, devices.length > 1);
    if (spans.length === 0) this.#jobs.append(element("p", "empty", "No work in this time."));

    this.#scrollAgain(scrollTop, scrollTop + clientHeight >= scrollHeight - 2);
    this.#controls.chooseAgain();
  }

  /** Keeps the running jobs in view, unless the reader has scrolled somewhere else. */
  #scrollAgain(top, wasAtEnd) {
    const scroller = this.#scroller;
    const wasResting = Math.abs(top - this.#restingTop) <= 2;
    const end = scroller.scrollHeight - scroller.clientHeight;
    const first = this.#jobs.querySelector(".job.under-way");
    const idleTop = this.#isLive ? end : 0;
    this.#restingTop = first ? Math.min(end, first.offsetTop - this.#head.offsetHeight) : idleTop;
    if (wasResting && !this.#zoomed) {
      scroller.scrollTop = this.#restingTop;
    } else {
      scroller.scrollTop = this.#isLive && wasAtEnd ? end : top;
    }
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
        ...devices.map(({ number: device }) => entry(`device ${device}`, { stage: "", device })),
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
    const origin = this.#isLive ? this.#drawn.range.end : 0;
    const ticks = range.ticks(origin, Math.max(2, this.#scroller.clientWidth / 130));
    const marks = ticks.map(({ time, label }) => {
      return range.place(element("span", "tick", label), time, time);
    });
    const label = element("div", "label", this.#isLive ? "Before now" : "Since the daemon started");
    return element("div", "line axis", label, element("div", "track", ...marks));
  }

  #deviceLane({ number: device, name, state }, spans, range) {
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
      deviceState(state),
      element("span", "busy", `${(100 * busy).toFixed(0)}% busy`),
    );
    return element("div", "line device", label, element("div", "track", row));
  }

  /** @param {Span[][]} queued The spans of each job that is still in the queue. */
  #queueLane(queued, range) {
    const [start, end] = extentOf(queued.flat());
    const bar = this.#coloured("longest", { stage: "queue", device: null });
    range.place(bar, start, end);
    const label = element(
      "div",
      "label",
      element("span", "name", `${counted(queued.length, "job")} in the queue`),
      element("span", "busy", `for up to ${formatDuration(end - start)}`),
    );
    return element("div", "line queue", label, element("div", "track", element("div", "row", bar)));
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
        const origin = element("span", "origin", originOf(job));
        const label = element("div", "label", kindBadge(job.kind), origin, id);
        const line = element("div", "line job", label, track, ...endingOf(job));
        line.classList.toggle("under-way", progressOf(rows.flat()) !== PROGRESS.ended);
        return line;
      }),
    );
  }

  #partitionRow(spans, range, namesDevice) {
    const [, end] = extentOf(spans);
    const row = element("div", "row");
    for (const span of spans) row.append(this.#bar(span, range));
    const work = spans.findLast(isOnDevice);
    if (namesDevice && work) row.append(range.place(element("span", "on", work.device), end, end));
    return row;
  }

  #bar(span, range) {
    const bar = range.place(this.#coloured("bar", span), span.start, span.end);
    bar.classList.toggle("under-way", span.isUnderWay);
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

  /** @param {Span} span */
  #describe({ job, stage, start, end, partition, device, awaited, isUnderWay }) {
    const places = [`job ${job.number}`];
    if (partition !== null) places.push(`partition ${partition}`);
    if (device !== null) places.push(`device ${device}`);
    const name = awaited ? `wait for ${awaited}` : stage;
    const time = `${formatDuration(end - start)}${isUnderWay ? " so far" : ""}`;
    const { startDate } = this.#drawn;
    return [
      element("strong", "", stage === "no-proof" ? name : `${name}: ${time}`),
      element("div", "", kindBadge(job.kind), ` ${places.join(", ")}`),
      element("div", "", originOf(job)),
      element("div", "id", plain(job.id)),
      element("div", "faint", startDate ? formatDate(startDate + start) : ""),
      ...endingOf(job),
    ];
  }
}

/** @param {Job} job @returns {Node[]} Nothing if it was proved, or has not ended. */
function endingOf({ ending }) {
  return ending ? [element("div", "ending bad", `${ending.result}: ${plain(ending.cause)}`)] : [];
}
