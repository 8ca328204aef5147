// The page at the root of the status port. It draws dashboard.json, which page_json.cpp writes.
"use strict";

const REFRESH_MS = 2000;
const PATIENCE_MS = 15000;
const THROUGHPUT_COLUMNS = 30;

/** @param {string} id */
function part(id) {
  return document.getElementById(id);
}

/** @param {...(Node | string | number)} cells */
function tableRow(...cells) {
  return element("tr", "", ...cells.map((cell) => element("td", cell === 0 ? "faint" : "", cell)));
}

/** Leaves a table alone if it would read the same, so that text in it can be selected. */
function fillTable(id, rows, ifEmpty = "") {
  const body = element("tbody", "", ...rows);
  if (rows.length === 0) body.append(tableRow(element("span", "faint", ifEmpty)));
  body.id = id;
  if (!body.isEqualNode(part(id))) part(id).replaceWith(body);
}

/** @param {"good" | "warning" | "bad"} health @param {string} text */
function showState(health, text) {
  document.body.dataset.health = health;
  part("state").textContent = text;
}

function showService({ is_accepting, troubles }) {
  const state = [is_accepting ? "Serving" : "Shutting down", ...troubles].join(". ");
  showState(is_accepting && troubles.length === 0 ? "good" : "warning", state);
}

function showThroughput({ proofs, start, now }) {
  const range = new TimeRange(start, now);
  part("rate").textContent = ((60 * proofs.length) / range.length).toFixed(1);

  const columns = Array.from({ length: THROUGHPUT_COLUMNS }, () => []);
  for (const [time, kind] of proofs) {
    const column = Math.floor(range.shareAt(time) * THROUGHPUT_COLUMNS);
    columns[Math.min(column, THROUGHPUT_COLUMNS - 1)].push(kind);
  }
  const tallest = Math.max(1, ...columns.map((kinds) => kinds.length));
  const drawn = columns.map((kinds) => {
    const column = element("div");
    const length = formatDuration(range.length / THROUGHPUT_COLUMNS);
    column.title = `${counted(kinds.length, "proof")} in ${length}`;
    for (const kind of Object.keys(KIND_NAMES)) {
      const block = column.appendChild(element("div"));
      block.dataset.kind = kind;
      block.style.height = percent(kinds.filter((other) => other === kind).length / tallest);
    }
    return column;
  });
  part("throughput").replaceChildren(...drawn);
}

function showKinds({ kinds, proofs }) {
  const rows = kinds.map(({ kind, queued, running, proved, failed }) => {
    const latencies = proofs.filter(([, other]) => other === kind).map(([, , latency]) => latency);
    const median = latencies.sort((a, b) => a - b)[Math.floor(latencies.length / 2)];
    const failures = failed > 0 ? element("span", "bad", failed) : 0;
    const latency = median === undefined ? "" : formatDuration(median);
    return tableRow(kindBadge(kind), queued, running, proved, failures, latency);
  });
  fillTable("kinds", rows);
}

/** @param {string} name @param {number} used @param {number} limit */
function memoryMeter(name, used, limit) {
  const fill = element("div", used > limit ? "over" : "");
  fill.style.width = percent(Math.min(1, used / limit));
  const figures = element("span", "faint", `${formatSize(used)} of ${formatSize(limit)}`);
  return element("div", "meter", element("span", "", name), figures, element("div", "", fill));
}

function showMemory({ memory: { used, reserved, budget, devices } }) {
  part("memory").replaceChildren(
    memoryMeter("Host, in use", used, budget),
    memoryMeter("Host, reserved", reserved, budget),
    ...devices.flatMap(({ total, free }, device) => {
      return free > 0 ? memoryMeter(`Device ${device}`, total - free, total) : [];
    }),
  );
}

function showKeys({ keys }) {
  const rows = keys.map(({ circuit, device, bytes, is_ready, users, idle_seconds }) => {
    let state = `idle ${formatDuration(idle_seconds)}`;
    if (users > 0) state = "in use";
    if (!is_ready) state = "moving";
    const place = element("span", "faint", `device ${device}`);
    return tableRow(circuit, place, formatSize(bytes), state);
  });
  fillTable("keys", rows, "None");
}

/** The daemon's start, by this machine's clock. It moves only when the daemon is a new one. */
function trackStart() {
  let started = 0;
  return (uptime) => {
    const estimate = Date.now() - 1000 * uptime;
    if (Math.abs(estimate - started) > REFRESH_MS) started = estimate;
    return started;
  };
}

function showFailures({ failures }, daemonStart) {
  const rows = failures.toReversed().map(({ time, kind, id, result, message }) => {
    const when = new Date(daemonStart + 1000 * time).toLocaleString([], {
      dateStyle: "medium",
      timeStyle: "medium",
      hourCycle: "h23",
    });
    return tableRow(
      element("span", "faint", when),
      kindBadge(kind),
      element("span", "bad", result),
      element("span", "id", plain(id)),
      plain(message),
    );
  });
  fillTable("failures", rows, "None");
}

/** @param {string} window Such as "5m". */
async function fetchReport(window) {
  const response = await fetch(`dashboard.json?window=${window}`, {
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Resolves when it is time to refresh, and the page can be seen. */
async function nextRefresh() {
  do {
    await new Promise((resolve) => {
      setTimeout(resolve, REFRESH_MS);
      part("window").onchange = resolve;
    });
  } while (document.hidden);
}

async function watch() {
  const waterfall = new Waterfall(part("waterfall"), { isLive: true });
  const daemonStart = trackStart();
  for (; ; await nextRefresh()) {
    let report;
    try {
      report = await fetchReport(part("window").value);
    } catch (error) {
      showState("bad", `No answer (${error.message.trim()}), so these figures are old`);
      continue;
    }
    showService(report);
    part("summary").textContent = `${location.host}, up ${formatDuration(report.now)}`;
    showThroughput(report);
    showKinds(report);
    showMemory(report);
    showKeys(report);
    showFailures(report, daemonStart(report.now));
    waterfall.show(report.waterfall, report.start, report.now);
  }
}

watch();
