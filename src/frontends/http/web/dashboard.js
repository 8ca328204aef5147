// The page at the root of the status port. It draws dashboard.json, which page_json.cpp writes.
"use strict";

const REFRESH_MS = 2000;
// The page says that its figures are old after the first of these, and asks anew after the second.
const OVERDUE_MS = 2000;
const PATIENCE_MS = 15000;

/** @param {...(Node | string | number)} cells */
function tableRow(...cells) {
  return element("tr", "", ...cells.map((cell) => element("td", cell === 0 ? "faint" : "", cell)));
}

/** Leaves a part alone if it would read the same. */
function fill(id, children) {
  const fresh = part(id).cloneNode();
  fresh.append(...children);
  if (!fresh.isEqualNode(part(id))) part(id).replaceChildren(...fresh.childNodes);
}

function fillTable(id, rows, ifEmpty = "") {
  fill(id, rows.length > 0 || !ifEmpty ? rows : [tableRow(element("span", "faint", ifEmpty))]);
}

/** @param {"good" | "warning" | "bad"} health @param {string} text */
function showState(health, text) {
  document.body.dataset.health = health;
  showText(part("state"), text);
}

function showService({ is_accepting, troubles, readiness }) {
  const { ready, obstacles, notices, paused, pauses, circuits } = readiness;
  const unready = circuits.filter(({ expected, state }) => expected && state === "not ready");
  let state = paused ? "Paused" : "Serving";
  if (!ready) state = `Not ready: ${obstacles.join("; ")}`;
  if (!is_accepting) state = "Shutting down";
  const lacks = ready ? unready.map(({ circuit_id }) => `${circuit_id} is not ready`) : [];
  const sentences = [...pauses, ...notices].map((text) => text[0].toUpperCase() + text.slice(1));
  const remarks = [...lacks, ...troubles, ...sentences];
  const health = ready && remarks.length === 0 ? "good" : "warning";
  showState(health, plain([state, ...remarks].join(". ")));
}

function showHeading({ now, waterfall, readiness: { why_on_cpu, development_keys } }) {
  showBuild(waterfall);
  showText(part("summary"), `${plain(waterfall.host)}, up ${formatDuration(now)}`);
  const notices = [];
  if (why_on_cpu) notices.push(`On the CPU: ${why_on_cpu}`);
  if (development_keys) notices.push("Development keys");
  fill("notices", notices.map((text) => element("span", "notice", text)));
}

function showCircuits({ params_dir, readiness: { circuits } }) {
  showText(part("folder"), `It looks for parameter files in ${plain(params_dir)}`);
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

function showKinds({ kinds, refused_without_kind, proofs }) {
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
  if (refused_without_kind > 0) {
    const refused = element("span", "bad", refused_without_kind);
    rows.push(tableRow(kindBadge(null), ...Array(6).fill(""), refused, ""));
  }
  fillTable("kinds", rows);
}

/** @param {string} name @param {?number} used Null if it is not known. @param {number} limit */
function memoryMeter(name, used, limit) {
  const fill = element("div", used > limit ? "over" : "");
  fill.style.width = percent(Math.min(1, used / limit));
  const share = used === null ? "" : `${formatSize(used)} of `;
  const figures = element("span", "faint", share + formatSize(limit));
  return element("div", "meter", element("span", "", name), figures, element("div", "", fill));
}

/** A card that is not in service is not asked how much of its memory is free. */
function cardMeter({ total, free }, { pci_address, uuid }, { number, state }) {
  const name = `Device ${number}`;
  const meter = memoryMeter(name, free > 0 ? total - free : null, total);
  if (state) meter.firstChild.append(", ", deviceState(state));
  if (uuid) meter.append(element("span", "id faint", `PCI ${pci_address}, ${uuid}`));
  return meter;
}

function showMemory({ memory: { used, reserved, budget, devices }, readiness, waterfall }) {
  fill("memory", [
    memoryMeter("Host, in use", used, budget),
    memoryMeter("Host, reserved", reserved, budget),
    ...devices.flatMap((memory, device) => {
      if (memory.total === 0) return []; // The CPU has no memory of its own.
      return cardMeter(memory, readiness.devices[device], waterfall.devices[device]);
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

function minerReport(miner) {
  const { name, actor, registrations, unanswered_calls, skipped_sectors, missing_stores } = miner;
  const roles = registrations.map(({ role, registered, detail }) => {
    const state = registered ? "registered" : element("span", "bad", "not registered");
    return tableRow(role, state, plain(detail));
  });
  const stores = missing_stores.map(({ path, fault }) => {
    return tableRow("store", element("span", "bad", "missing"), plain(`${path}: ${fault}`));
  });
  const names = [...new Set([name, originOf({ miner: actor })])].filter(Boolean).join(", ");
  const counts = [counted(unanswered_calls, "sealing call"), counted(skipped_sectors, "sector")];
  return element(
    "div",
    "miner",
    element("h3", "", plain(names)),
    element("table", "", ...roles, ...stores),
    element("p", "faint", `${counts[0]} unanswered, ${counts[1]} skipped`),
  );
}

function showLotus({ lotus: { miners, unclaimed_calls } }) {
  part("lotus").hidden = miners.length + unclaimed_calls === 0;
  fill("miners", miners.map(minerReport));
  const unclaimed = `${counted(unclaimed_calls, "sealing call")} unanswered, for no miner above`;
  showText(part("unclaimed"), unclaimed_calls > 0 ? unclaimed : "");
}

function showFailures({ failures, waterfall: { start_date } }) {
  const rows = failures.toReversed().map((failure) => {
    const { time, kind, id, result, message } = failure;
    return tableRow(
      element("span", "faint", formatDate(start_date + time)),
      kindBadge(kind),
      element("span", "bad", result),
      element("div", "", element("div", "id", plain(id)), originOf(failure)),
      plain(message),
    );
  });
  fillTable("failures", rows, "None");
}

/**
 * Returns a function that draws a report in the panel around a part, unless that is being read.
 * @param {string} id Of the part. @param {(report: Object) => void} draw
 */
function panelAround(id, draw, holdOptions) {
  const hold = new Hold(part(id).closest("section, header"), holdOptions);
  return (report) => hold.review() || draw(report);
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
  const panels = [
    panelAround("summary", showHeading),
    panelAround("circuits", showCircuits),
    panelAround("throughput", showThroughput),
    panelAround("kinds", showKinds),
    panelAround("keys", showKeys),
    panelAround("memory", showMemory),
    panelAround("miners", showLotus),
    panelAround("failures", showFailures, { mouseArea: part("failures") }),
  ];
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
    for (const show of panels) show(report);
    waterfall.show(report.waterfall, report.start, report.now);
  }
}

watch();
