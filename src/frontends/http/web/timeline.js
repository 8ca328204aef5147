// The page that `grotto timeline --html` writes: the waterfall of all that was recorded.
"use strict";

function showRecording() {
  const recorded = JSON.parse(part("recorded").textContent);
  const jobs = recorded.jobs.map(spansOf);
  const [start, end] = extentOf(jobs.flat());
  const underWay = jobs.filter((spans) => progressOf(spans) !== PROGRESS.ended).length;
  part("summary").textContent =
    `${counted(jobs.length, "job")} over ${formatDuration(end - start)}` +
    (underWay > 0 ? `, ${underWay} still under way` : "");
  // A daemon of an earlier release gives neither its host nor the date.
  if (recorded.start_date) {
    const [from, to] = [start, end].map((time) => formatDate(recorded.start_date + time));
    part("origin").textContent = `${plain(recorded.host)}, ${from} to ${to}`;
  }
  showBuild(recorded);
  new Waterfall(part("waterfall")).show(recorded, start, end);
}

showRecording();
