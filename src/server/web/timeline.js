// The page that `grotto timeline --html` writes: the waterfall of all that was recorded.
"use strict";

function showRecording() {
  const recorded = JSON.parse(document.getElementById("recorded").textContent);
  const [start, end] = extentOf(recorded.jobs.flatMap(spansOf));
  document.getElementById("summary").textContent =
    `${counted(recorded.jobs.length, "job")} over ${formatDuration(end - start)}`;
  new Waterfall(document.getElementById("waterfall")).show(recorded, start, end);
}

showRecording();
