// The page that `grotto timeline --html` writes: the waterfall of all that was recorded.
"use strict";

function showRecording() {
  const recorded = JSON.parse(document.getElementById("recorded").textContent);
  const [start, end] = extentOf(recorded.jobs.flatMap(spansOf));
  document.getElementById("summary").textContent =
    `${counted(recorded.jobs.length, "job")} over ${formatDuration(end - start)}`;
  // A daemon of an earlier release gives neither its host nor the date.
  if (recorded.start_date) {
    const [from, to] = [start, end].map((time) => formatDate(recorded.start_date + time));
    document.getElementById("origin").textContent = `${plain(recorded.host)}, ${from} to ${to}`;
  }
  new Waterfall(document.getElementById("waterfall")).show(recorded, start, end);
}

showRecording();
