// The dashboard's rates, and its columns of proofs. Each proof is [time, kind, latency].
"use strict";

const THROUGHPUT_COLUMNS = 30;
// Of the period. Proofs that end close together at its very start say nothing about a rate.
const LEAST_SHARE_TO_TIME = 0.1;

/**
 * The proofs a minute of the time in which any was owed, which is what `grotto bench` divides by.
 * @param {Array[]} proofs Oldest first. @param {TimeRange} range
 * @returns {?number} Null if the work on every proof was done before the range.
 */
function rateWhileBusy(proofs, range) {
  if (proofs.length === 0) return 0;
  const owed = proofs.map(([end, , latency]) => ({ start: end - latency, end }));
  const whollyWithin = owed.filter(({ start }) => start >= range.start);
  const busySeconds = (spans, during) => during.coverage(spans) * during.length;
  if (whollyWithin.length < owed.length) {
    // The first proof was partly made before the range, so the clock starts when it is done.
    const seconds = busySeconds(owed, new TimeRange(owed[0].end, range.end));
    if (seconds >= LEAST_SHARE_TO_TIME * range.length) return (60 * (owed.length - 1)) / seconds;
  }
  if (whollyWithin.length === 0) return null;
  return (60 * whollyWithin.length) / busySeconds(whollyWithin, range);
}

function showThroughput({ proofs, start, now }) {
  const range = new TimeRange(start, now);
  showText(part("rate"), rateWhileBusy(proofs, range)?.toFixed(1) ?? "–");
  const mean = ((60 * proofs.length) / range.length).toFixed(1);
  showText(part("mean-rate"), `${mean} a minute over the last ${formatDuration(range.length)}`);

  const columns = Array.from({ length: THROUGHPUT_COLUMNS }, () => []);
  for (const [time, kind] of proofs) {
    const column = Math.floor(range.shareAt(time) * THROUGHPUT_COLUMNS);
    columns[Math.min(column, THROUGHPUT_COLUMNS - 1)].push(kind);
  }
  const tallest = Math.max(1, ...columns.map((kinds) => kinds.length));
  const length = formatDuration(range.length / THROUGHPUT_COLUMNS);
  // The columns are kept from one refresh to the next, so that the tooltip of one stays open.
  const chart = part("throughput");
  columns.forEach((kinds, index) => {
    const column = chart.children[index] ?? chart.appendChild(element("div"));
    column.title = `${counted(kinds.length, "proof")} in ${length}`;
    const blocks = Object.keys(KIND_NAMES).map((kind) => {
      const block = element("div");
      block.dataset.kind = kind;
      block.style.height = percent(kinds.filter((other) => other === kind).length / tallest);
      return block;
    });
    column.replaceChildren(...blocks);
  });
}
