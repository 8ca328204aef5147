// Making elements and writing figures.
"use strict";

/**
 * Strings among the children become text. No script here parses HTML, because request ids and
 * error messages come from callers.
 * @param {string} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function element(tag, className = "", ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/** @param {string} id */
function part(id) {
  return document.getElementById(id);
}

/**
 * A caller's text, with the characters that are invisible or that reorder others spelt out.
 * @param {string} text
 */
function plain(text) {
  const spelt = (character) => `\\u{${character.codePointAt(0).toString(16)}}`;
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, spelt);
}

/** @type {Record<string, string>} */
const KIND_NAMES = {
  "porep-c2": "PoRep",
  "snap-update": "SnapDeals",
  "window-post": "WindowPoSt",
  "winning-post": "WinningPoSt",
};

/** @param {?string} kind Null for a request that named none. */
function kindBadge(kind) {
  const badge = element("span", "kind", kind === null ? "No kind" : (KIND_NAMES[kind] ?? "Job"));
  badge.dataset.kind = kind;
  return badge;
}

/** @param {string} state Such as "out of service". */
function deviceState(state) {
  return element("span", state === "paused" ? "state warning" : "state bad", state);
}

/**
 * Such as "f01000 sector 7", or as much of that as is known. These are strings, since a caller's
 * numbers may be too large for a script's.
 * @param {{miner?: string, sector?: string}} job
 */
function originOf({ miner, sector }) {
  return [miner && `f0${miner}`, sector && `sector ${sector}`].filter(Boolean).join(" ");
}

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} share */
function percent(share) {
  return `${(100 * share).toFixed(3)}%`;
}

/** @param {number} seconds */
function formatDuration(seconds) {
  if (seconds < 1) return `${(1000 * seconds).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;
  const whole = (unit, limit) => Math.floor(seconds / unit) % limit;
  if (seconds < 3600) return `${whole(60, 60)} min ${whole(1, 60)} s`;
  if (seconds < 86400) return `${whole(3600, 24)} h ${whole(60, 60)} min`;
  return `${whole(86400, Infinity)} d ${whole(3600, 24)} h`;
}

/** @param {number} bytes */
function formatSize(bytes) {
  if (bytes < 2 ** 30) return `${Math.round(bytes / 2 ** 20)} MiB`;
  return `${(bytes / 2 ** 30).toFixed(1)} GiB`;
}

/** In the reader's time zone. @param {number} seconds Since 1970. */
function formatDate(seconds) {
  const style = { dateStyle: "medium", timeStyle: "long", hourCycle: "h23" };
  return new Date(1000 * seconds).toLocaleString([], style);
}

/** Leaves the node alone if it reads so already. @param {Node} node @param {string} text */
function showText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** A daemon of an earlier release does not give these. */
function showBuild({ version, commit }) {
  showText(part("build"), version && `${plain(version)} (${plain(commit)})`);
}
