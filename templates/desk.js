// Fills in what changes with the clock alone, from the heartbeat, so that the desk page need not be rewritten for it.
"use strict";

let lastBeat = null;

function ago(time) {
  if (!time) return "never";
  const minutes = Math.floor((Date.parse(lastBeat.now) - Date.parse(time)) / 60000);
  if (minutes < 1) return "under a minute ago";
  const [unit, size] = minutes < 120 ? ["minute", 1] : minutes < 48 * 60 ? ["hour", 60] : ["day", 24 * 60];
  return new Intl.RelativeTimeFormat("en").format(-Math.floor(minutes / size), unit);
}

function showTimes(page) {
  const show = (element, text) => element.textContent !== text && (element.textContent = text);
  const timeZone = document.documentElement.dataset.zone;
  show(page.querySelector("#now time"), new Date(lastBeat.now).toLocaleString("en", { ...CLOCK_STYLE, timeZone }));
  for (const age of page.querySelectorAll("[data-since]")) show(age, ago(age.dataset.since));
  for (const age of page.querySelectorAll("[data-read]")) show(age, ago(lastBeat.read[age.dataset.read]));
}

// Also called by heartbeat.js.
function hearBeat(latest) {
  lastBeat = latest;
  showTimes(document);
  // Opened from a file, the page is on the machine that writes it: so here alone the clock can be trusted.
  if (location.protocol === "file:" && Date.now() - Date.parse(latest.time) > STALE_AFTER) {
    say("Updates have stopped. The forecaster has stopped publishing, so this page may be out of date.", "warning");
  }
}

document.addEventListener("forecaster:beat", (event) => hearBeat(event.detail));
document.addEventListener("forecaster:fresh", (event) => showTimes(event.detail));
