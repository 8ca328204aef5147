// What the waterfall draws of a job. Times are in seconds since the daemon started.
"use strict";

/**
 * @typedef {{time: number, result: string, cause: string}} Ending Of a job that was not proved.
 * @typedef {{number: number, id: string, kind: string, miner?: string, sector?: string,
 *            spans: Array[], ending?: Ending}} Job
 * @typedef {{number: number, name: string, state: string}} Device The state is empty if it is
 *     taking work.
 * @typedef {{devices: Device[], jobs: Job[], host: string, start_date: number}} Recording
 *     As page_json.cpp writes it.
 * @typedef {{job: Job, stage: string, start: number, end: number, partition: ?number,
 *            device: ?number, isDeviceWork: boolean, isUnderWay: boolean, awaited?: string}} Span
 */

// Handing work from one thread to the next takes about this long.
const SHORTEST_WAIT = 0.0002;

/** A job that was not proved ends in a span of no length. @param {Job} job @returns {Span[]} */
function spansOf(job) {
  const spans = job.spans.map((span) => {
    const [stage, start, end, partition, device, isDeviceWork, isUnderWay] = span;
    return { job, stage, start, end, partition, device, isDeviceWork, isUnderWay };
  });
  if (!job.ending) return spans;
  const { time } = job.ending;
  const whole = { job, partition: null, device: null, isDeviceWork: false, isUnderWay: false };
  return [...spans, { ...whole, stage: "no-proof", start: time, end: time }];
}

// How far a job has come, in the order that the waterfall lists them.
const PROGRESS = { ended: 0, running: 1, queued: 2 };

/** @param {Span[]} spans Of one job. */
function progressOf(spans) {
  const underWay = spans.filter((span) => span.isUnderWay);
  if (underWay.length === 0) return PROGRESS.ended;
  return underWay.some((span) => span.stage === "queue") ? PROGRESS.queued : PROGRESS.running;
}

/**
 * Fills the gaps of a row, so that every moment belongs to a bar.
 * @param {Span[]} row @param {number} from When the job left the queue.
 */
function withoutGaps(row, from) {
  const filled = [];
  let reached = from;
  for (const span of row.toSorted((a, b) => a.start - b.start)) {
    const times = { start: Math.min(reached, span.start), end: span.start };
    const gap = { ...span, ...times, device: null, isDeviceWork: false, isUnderWay: false };
    reached = Number.isFinite(reached) ? Math.max(reached, span.end) : span.end;
    if (gap.end - gap.start > SHORTEST_WAIT) {
      const wait = { stage: "wait", awaited: span.stage };
      filled.push({ ...gap, ...(span.stage === "no-proof" ? { stage: "unfinished" } : wait) });
    }
    filled.push(span);
  }
  return filled;
}

/**
 * The rows of a job as they are to be drawn, less all that lies outside the range.
 * @param {Span[]} spans @param {TimeRange} range @param {number} shortestToDetail In seconds.
 */
function visibleRows(spans, range, shortestToDetail) {
  const [start, end] = extentOf(spans);
  if (!range.overlaps({ start, end })) return [];
  const dequeued = spans.find((span) => span.stage === "queue")?.end ?? Infinity;
  return rowsOf(spans)
    .map((row) => withoutGaps(atLegibleDetail(row, shortestToDetail), dequeued))
    .map((row) => row.filter((span) => range.overlaps(span)))
    .filter((row) => row.length > 0);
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
