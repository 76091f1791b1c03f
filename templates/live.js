// Keeps an open page current, and says so when it cannot. The reader's clock is never consulted.
"use strict";

const BEAT_EVERY = 1500; // milliseconds, as are the next two
const STALE_AFTER = 15000;
const REFRESH_ANYWAY = 30000; // a copied or cached site may have delivered the heartbeat before the page

const CLOCK_STYLE = { day: "numeric", month: "short", hour: "numeric", minute: "2-digit", timeZoneName: "short" };

const clock = new Intl.DateTimeFormat("en", CLOCK_STYLE);
const liveness = document.getElementById("liveness");
const bannerFile = document.getElementById("banner")?.dataset.from;
let beat = null;
let shown = { edition: null, at: 0 };
let beatAt = performance.now();
let currentAt = beatAt; // when the page was last known to be up to date
let isStale = false;
let isListening = false;
let timer = null;
let pulse = null;

async function get(address, patience) {
  const reply = await fetch(address, { cache: "no-store", signal: AbortSignal.timeout(patience) });
  if (!reply.ok) throw new Error(`${address}: ${reply.status}`);
  return reply;
}

async function getPage(address) {
  const page = new DOMParser().parseFromString(await (await get(address, STALE_AFTER)).text(), "text/html");
  localTimes(page);
  return page;
}

function localTimes(page) {
  if (document.documentElement.hasAttribute("data-zone")) return; // the newsroom's own zone stands
  for (const time of page.querySelectorAll("time")) time.textContent = clock.format(new Date(time.dateTime));
}

{% include "alerts/patch.js" %}


{% include "alerts/follow.js" %}


async function refresh() {
  const [page, banner] = await Promise.all([getPage(location.href), bannerFile && getPage(bannerFile)]);
  // Other scripts filter and sort the fresh page as the reader has this one.
  document.dispatchEvent(new CustomEvent("forecaster:fresh", { detail: page }));
  // Another night, or a rehearsal that has become the real thing, changes the page's frame too.
  update("header", page);
  update("#banner", banner || page);
  update("main", page);
  update("footer", page);
  liveness.dataset.ended = page.getElementById("liveness").dataset.ended ?? "";
  const newest = document.getElementById("banner")?.dataset.newest;
  if (newest) await hear(Number(newest));
  showTitle(page.title);
}

// How long before we first saw it the heartbeat was written, by the web server's own clock.
function age(reply) {
  return Math.max(Date.parse(reply.headers.get("Date")) - Date.parse(reply.headers.get("Last-Modified")), 0) || 0;
}

// A board need not be fetched again for each race page that catches up.
function edition() {
  return document.querySelector("main[data-board]") ? beat.board_edition : beat.edition;
}

async function listen() {
  const reply = await get("heartbeat.json", STALE_AFTER / 3);
  const latest = await reply.json();
  if (latest.time !== beat?.time) beatAt = performance.now() - (beat ? 0 : age(reply));
  beat = latest;
  document.dispatchEvent(new CustomEvent("forecaster:beat", { detail: beat }));
  if (edition() !== shown.edition || performance.now() - shown.at > REFRESH_ANYWAY) {
    await refresh();
    shown = { edition: edition(), at: performance.now() };
  }
  currentAt = beatAt;
}

function say(text, style) {
  if (liveness.textContent !== text) liveness.textContent = text;
  liveness.className = style;
  if (isStale === (style === "warning")) return;
  isStale = !isStale;
  showTitle();
  if (isStale) announce([{ heading: "Updates have stopped", text, rank: URGENT, number: 0, time: beat?.time }]);
}

function report(reached) {
  const finished = beat?.finished && edition() === shown.edition;
  if (finished && liveness.dataset.ended) return say(liveness.dataset.ended, "ended");
  if (!finished && performance.now() - currentAt < STALE_AFTER) return say("", "");
  const cause = reached || finished ? "The forecaster has stopped publishing" : "The site cannot be reached";
  say(`Updates have stopped. ${cause}, so these figures may be out of date.`, "warning");
}

async function watch() {
  if (isListening) return;
  isListening = true;
  clearTimeout(timer);
  const reached = await listen().then(() => true, () => false);
  isListening = false;
  timer = setTimeout(watch, BEAT_EVERY);
  report(reached);
}

function keepPace() {
  pulse?.terminate();
  pulse = document.hidden ? Object.assign(new Worker("pulse.js"), { onmessage: watch }) : null;
}

localTimes(document);
if (location.protocol === "file:" && "reloads" in liveness.dataset) {
  setTimeout(() => location.reload(), 5000);
} else if (location.protocol === "file:") {
  // Browsers let such a page fetch nothing, but a frame may still show the banner.
  const frame = Object.assign(document.createElement("iframe"), { src: bannerFile, title: "Latest" });
  if (bannerFile) document.getElementById("banner").append(frame);
  say("Opened from a file, this page cannot update itself. Reload it, or open it from a web server.", "ended");
} else {
  watch();
  if (document.getElementById("banner")) {
    startFollowing();
    keepPace();
    document.addEventListener("visibilitychange", keepPace);
  }
}
