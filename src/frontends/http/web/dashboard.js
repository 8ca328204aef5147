// The page at the root of the status port. It draws dashboard.json, which page_json.cpp writes.
"use strict";

const REFRESH_MS = 2000;
// The page says that its figures are old after the first of these, and asks anew after the second.
const OVERDUE_MS = 2000;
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

/** Leaves a part alone if it would read the same, or its text is selected. */
function fill(id, children) {
  const fresh = part(id).cloneNode();
  fresh.append(...children);
  if (fresh.isEqualNode(part(id)) || hasSelection(part(id))) return;
  part(id).replaceChildren(...fresh.childNodes);
}

function fillTable(id, rows, ifEmpty = "") {
  fill(id, rows.length > 0 || !ifEmpty ? rows : [tableRow(element("span", "faint", ifEmpty))]);
}

/** Returns a function that tells whether the mouse is on the node. @param {HTMLElement} node */
function trackMouse(node) {
  let isOver = false;
  node.onpointermove = node.onpointerleave = ({ type, pointerType }) => {
    isOver = type === "pointermove" && pointerType === "mouse";
  };
  return () => isOver;
}

/** @param {"good" | "warning" | "bad"} health @param {string} text */
function showState(health, text) {
  document.body.dataset.health = health;
  if (part("state").textContent !== text) part("state").textContent = text;
}

function showService({ is_accepting, troubles, readiness }) {
  const { ready, obstacles, circuits, why_on_cpu, development_keys } = readiness;
  const unready = circuits.filter(({ expected, state }) => expected && state === "not ready");
  let state = ready ? "Serving" : `Not ready: ${obstacles.join("; ")}`;
  if (!is_accepting) state = "Shutting down";
  const lacks = ready ? unready.map(({ circuit_id }) => `${circuit_id} is not ready`) : [];
  const remarks = [...lacks, ...troubles];
  showState(ready && remarks.length === 0 ? "good" : "warning", [state, ...remarks].join(". "));

  const notices = [];
  if (why_on_cpu) notices.push(`On the CPU: ${why_on_cpu}`);
  if (development_keys) notices.push("Development keys");
  fill("notices", notices.map((text) => element("span", "notice", text)));
}

function showCircuits({ readiness: { circuits } }) {
  const expected = circuits.filter(({ expected }) => expected);
  const badges = expected.map(({ circuit_id, state }) => {
    const badge = element("span", "circuit", `${circuit_id}: ${state}`);
    badge.dataset.state = state;
    return badge;
  });
  fill("circuits", badges.length > 0 ? badges : ["There is no parameter file."]);

  // With no file at all, the reasons for all the circuits are alike, and one will do.
  const example = circuits.filter(({ circuit_id }) => circuit_id === "winning-32g");
  const unready = (expected.length > 0 ? expected : example).filter(({ reason }) => reason);
  const rows = unready.map(({ circuit_id, reason, fix }) => {
    return tableRow(circuit_id, plain(reason), `To fix it: ${fix}`);
  });
  fillTable("unready", rows);
}

/** The time in which any of these proofs was owed, which is what `grotto bench` divides by. */
function busySeconds(proofs) {
  const owed = proofs.map(([end, , latency]) => ({ start: end - latency, end }));
  const whole = new TimeRange(...extentOf(owed));
  return whole.coverage(owed) * whole.length;
}

function showThroughput({ proofs, start, now }, hasMouse) {
  const range = new TimeRange(start, now);
  const rateOver = (seconds) => (proofs.length && (60 * proofs.length) / seconds).toFixed(1);
  showText(part("rate"), rateOver(busySeconds(proofs)));
  const period = formatDuration(range.length);
  showText(part("mean-rate"), `${rateOver(range.length)} a minute over the last ${period}`);
  if (hasMouse) return;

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
  const rows = kinds.map(({ kind, queued, running, proved, unproved }) => {
    const latencies = proofs.filter(([, other]) => other === kind).map(([, , latency]) => latency);
    // Of two in the middle it is the lower, as in `grotto bench`.
    const median = latencies.sort((a, b) => a - b)[Math.ceil(latencies.length / 2) - 1];
    const losses = ["failed", "cancelled", "timed_out", "refused"].map((result) => {
      return unproved[result] > 0 ? element("span", "bad", unproved[result]) : 0;
    });
    const latency = median === undefined ? "" : formatDuration(median);
    return tableRow(kindBadge(kind), queued, running, proved, ...losses, latency);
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

function showMemory({ memory: { used, reserved, budget, devices }, readiness }) {
  fill("memory", [
    memoryMeter("Host, in use", used, budget),
    memoryMeter("Host, reserved", reserved, budget),
    ...devices.flatMap(({ total, free }, device) => {
      const { pci_address, uuid } = readiness.devices[device];
      const meter = memoryMeter(`Device ${device}`, total - free, total);
      meter.append(element("span", "id faint", `PCI ${pci_address}, ${uuid}`));
      return free > 0 ? meter : [];
    }),
  ]);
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

function showLotus({ lotus: { registrations, unanswered_calls, skipped_sectors } }) {
  part("lotus").hidden = registrations.length === 0;
  const rows = registrations.map(({ role, registered, detail }) => {
    const state = registered ? "registered" : element("span", "bad", "not registered");
    return tableRow(role, state, plain(detail));
  });
  fillTable("registrations", rows);
  const counts = [counted(unanswered_calls, "sealing call"), counted(skipped_sectors, "sector")];
  showText(part("lotus-counts"), `${counts[0]} unanswered, ${counts[1]} skipped`);
}

function showFailures({ failures, waterfall: { start_date } }) {
  const rows = failures.toReversed().map(({ time, kind, id, result, message }) => {
    return tableRow(
      element("span", "faint", formatDate(start_date + time)),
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
  const isOnThroughput = trackMouse(part("throughput"));
  const isOnFailures = trackMouse(part("failures"));
  const showSilence = (why) => showState("bad", `No answer (${why}), so these figures are old`);
  for (; ; await nextRefresh()) {
    const overdue = setTimeout(showSilence, OVERDUE_MS, "it is taking too long");
    let report;
    try {
      report = await fetchReport(part("window").value);
    } catch (error) {
      showSilence(error.message.trim());
      continue;
    } finally {
      clearTimeout(overdue);
    }
    showService(report);
    showText(part("summary"), `${plain(report.waterfall.host)}, up ${formatDuration(report.now)}`);
    showCircuits(report);
    showThroughput(report, isOnThroughput());
    showKinds(report);
    showMemory(report);
    showKeys(report);
    showLotus(report);
    if (!isOnFailures()) showFailures(report);
    waterfall.show(report.waterfall, report.start, report.now);
  }
}

watch();
