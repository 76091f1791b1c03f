// Keeps an open page current, and says so when it cannot. The reader's clock is never consulted.
"use strict";

const QUICKEST = 1500; // milliseconds between looks at the heartbeat; all the times here are in those
const SLOWEST = 30_000;
const IN_ARCHIVE = 600_000;
const STALE_AFTER = 15_000; // beyond two of the site's own intervals
const UNLEARNT = 60_000; // the interval that is assumed until a few have been seen
const REFRESH_AGAIN = 30_000;

const CLOCK_STYLE = { day: "numeric", month: "short", hour: "numeric", minute: "2-digit", timeZoneName: "short" };

const clock = new Intl.DateTimeFormat(document.documentElement.lang, CLOCK_STYLE);
const liveness = document.getElementById("liveness");
const bannerFile = document.getElementById("banner")?.dataset.from;
const isCard = document.documentElement.matches(".embed");
let beat = null;
let beatTimes = []; // the last few that were seen
let cachedFor = 0;
let shown = { edition: null, at: 0, since: 0 };
let beatAt = performance.now();
let currentAt = beatAt; // when the page was last known to be up to date
let dueAt = 0; // the next look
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
  // The list of a large night's races is long, and has no figures.
  const isStill = document.querySelector("main[data-still]");
  const [page, banner] = await Promise.all([!isStill && getPage(location.pathname), bannerFile && getPage(bannerFile)]);
  update("#banner", banner || page);
  if (page) {
    // Other scripts filter and sort the fresh page as the reader has this one.
    document.dispatchEvent(new CustomEvent("forecaster:fresh", { detail: page }));
    // Another night, or a rehearsal that has become the real thing, changes the page's frame too.
    for (const part of ["header", "main", "footer"]) update(part, page);
    liveness.dataset.ended = page.getElementById("liveness").dataset.ended ?? "";
  }
  const newest = document.getElementById("banner")?.dataset.newest;
  if (newest && !isCard) await hear(Number(newest));
  showTitle(page ? page.title : undefined);
}

// How long before we first saw it the heartbeat was written, by the web server's own clock.
function age({ headers }) {
  return Math.max(Date.parse(headers.get("Date")) - Date.parse(headers.get("Last-Modified")), 0) || 0;
}

// How long a cache on the way may keep a file. Some say nothing of it, but tell the age of their copy.
function cacheLife({ headers }) {
  const control = headers.get("Cache-Control") ?? "";
  const seconds = (control.match(/s-maxage=(\d+)/) ?? control.match(/max-age=(\d+)/))?.[1] ?? 0;
  return 1000 * Math.min(Math.max(seconds, headers.get("Age") ?? 0), 600);
}

function intervals() {
  return beatTimes.slice(1).map((time, i) => Math.abs(Date.parse(time) - Date.parse(beatTimes[i])));
}

// How long the site may go without a new heartbeat: as it says, as its cache says, and as has been seen of it.
function patience() {
  const seen = intervals();
  return STALE_AFTER + 2 * Math.max(1000 * (beat?.pace ?? 0), cachedFor, ...seen, seen.length < 2 ? UNLEARNT : 0);
}

// A quarter of the site's interval. Of the last two the shorter counts, as the other may have been an outage.
function wait() {
  if (isArchive()) return IN_ARCHIVE;
  const seen = intervals().slice(-2);
  const interval = Math.max(1000 * (beat?.pace ?? 0), seen.length ? Math.min(...seen) : Math.min(cachedFor, UNLEARNT));
  return Math.min(Math.max(interval / 4, QUICKEST), SLOWEST);
}

function isArchive() {
  return beat?.finished && edition() === shown.edition && !liveness.dataset.ended && liveness.dataset.archive;
}

// A board need not be fetched again for each race page that catches up.
function edition() {
  return document.querySelector("main[data-board], main[data-still]") ? beat.board_edition : beat.edition;
}

async function listen() {
  const reply = await get("heartbeat.json", STALE_AFTER / 3);
  const latest = await reply.json();
  cachedFor = cacheLife(reply);
  // A cache with several servers may give an older copy again.
  if (!beatTimes.includes(latest.time)) {
    beatAt = performance.now() - (beat ? 0 : age(reply));
    beatTimes = [...beatTimes.slice(-5), latest.time];
    beat = latest;
  }
  document.dispatchEvent(new CustomEvent("forecaster:beat", { detail: beat }));
  const [now, isNew] = [performance.now(), edition() !== shown.edition];
  // A copied or cached site may have delivered the heartbeat before the page.
  const mayBeOld = shown.at - shown.since < patience() && now - shown.at > REFRESH_AGAIN;
  if (isNew || mayBeOld) {
    await refresh();
    shown = { edition: edition(), at: now, since: isNew ? now : shown.since };
  }
  currentAt = beatAt;
}

function say(text, style) {
  if (liveness.textContent !== text) liveness.textContent = text;
  liveness.className = style;
  if (isStale === (style === "warning")) return;
  isStale = !isStale;
  showTitle();
  if (isStale) announce([{ heading: {{ _("Updates have stopped")|tojson }}, text, rank: URGENT, number: 0, time: beat?.time }]);
}

function report(reached) {
  const finished = beat?.finished && edition() === shown.edition;
  const ended = finished && (liveness.dataset.ended || liveness.dataset.archive);
  if (ended) return say(ended, "ended");
  if (!finished && performance.now() - currentAt < patience()) return say("", "");
  const stopped = {{ _("Updates have stopped. The forecaster has stopped publishing, so these figures may be out of date.")|tojson }};
  const unreached = {{ _("Updates have stopped. The site cannot be reached, so these figures may be out of date.")|tojson }};
  say(reached || finished ? stopped : unreached, "warning");
}

async function watch() {
  if (isListening) return;
  isListening = true;
  clearTimeout(timer);
  const reached = await listen().then(() => true, () => false);
  isListening = false;
  dueAt = performance.now() + wait();
  timer = setTimeout(watch, wait());
  report(reached);
}

function keepPace() {
  pulse?.terminate();
  const onmessage = () => performance.now() >= dueAt && watch();
  pulse = document.hidden ? Object.assign(new Worker("pulse.js"), { onmessage }) : null;
}

function tellHeight() {
  parent.postMessage({ forecasterHeight: Math.ceil(document.documentElement.getBoundingClientRect().height) }, "*");
}

localTimes(document);
if (isCard) {
  new ResizeObserver(tellHeight).observe(document.documentElement);
  addEventListener("message", ({ data }) => data === "forecasterHeight" && tellHeight());
}
if (location.protocol === "file:" && "reloads" in liveness.dataset) {
  setTimeout(() => location.reload(), 5000);
} else if (location.protocol === "file:") {
  // Browsers let such a page fetch nothing, but a frame may still show the banner.
  const frame = Object.assign(document.createElement("iframe"), { src: bannerFile, title: {{ _("Latest")|tojson }} });
  if (bannerFile) document.getElementById("banner").append(frame);
  say({{ _("Opened from a file, this page cannot update itself. Reload it, or open it from a web server.")|tojson }}, "ended");
} else {
  watch();
  if (document.getElementById("banner") && !isCard) {
    startFollowing();
    keepPace();
    document.addEventListener("visibilitychange", keepPace);
  }
}
