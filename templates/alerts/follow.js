// Tells a watcher of new alerts: in the tab's title and, if they ask, by notification and sound.
// What is followed is a page: a race's, a group's or the board. The choices stay in this browser.
const ROUTINE = 0;
const URGENT = 2;
const MOST_AT_ONCE = 3; // notifications; the rest are summed up in one more
const CHOICES = `forecaster ${new URL(".", location).pathname}`; // two sites on one host keep their own
const FOLLOW = { race: {{ _("Follow this race")|tojson }}, group: {{ _("Follow these races")|tojson }}, all: {{ _("Follow all races")|tojson }} };
const control = document.getElementById("follow");
const here = topic(location.pathname.split("/").pop());
let choices = { follows: [], notify: false, sound: false, sounded: "" };
let heard = recalled(); // the number of the newest alert that this tab knows of
let unread = [];
let plainTitle = document.title;
let audio = null;

function topic(file) {
  return file.match(/(race|group)-[a-z0-9-]+/)?.[0] ?? "all";
}

// So that what comes during a reload, or between two pages, is still told.
function recalled(newest) {
  try {
    if (newest !== undefined) sessionStorage.setItem(CHOICES, newest);
    return JSON.parse(sessionStorage.getItem(CHOICES));
  } catch {
    return newest ?? null;
  }
}

// Storage may be barred, and then the choices last only as long as the page.
function choose(changes = {}) {
  try {
    choices = { ...choices, ...JSON.parse(localStorage.getItem(CHOICES)), ...changes };
    if (Object.keys(changes).length) localStorage.setItem(CHOICES, JSON.stringify(choices));
  } catch {
    choices = { ...choices, ...changes };
  }
}

// All of a race's own alerts matter to its follower; of a group's or the night's, all but the routine.
function matters(alert, topics) {
  if (alert.about === "feed") return topics.length > 0;
  if (topics.includes(topic(alert.page)) && alert.about === "race") return true;
  return alert.rank > ROUTINE && [...(alert.quiet ? [] : ["all"]), ...alert.groups.map(topic)].some((each) => topics.includes(each));
}

function weightiestFirst(alerts) {
  return [...alerts].sort((a, b) => b.rank - a.rank || b.number - a.number);
}

function showTitle(title = plainTitle) {
  plainTitle = title;
  if (!document.hidden) unread = [];
  const news = unread.length ? `(${unread.length}) ${weightiestFirst(unread)[0].heading} · ` : "";
  document.title = `${isStale ? {{ _("Not updating")|tojson }} + " · " : ""}${news}${plainTitle}`;
}

// Where nobody could be told, the list is not fetched.
async function hear(newest) {
  choose();
  const wanted = document.hidden || (choices.follows.length && (choices.notify || choices.sound));
  if (heard !== null && newest > heard && wanted) {
    const { alerts } = await (await get("alerts-all.json", STALE_AFTER)).json();
    const fresh = alerts.filter((alert) => alert.number > heard && !alert.withdrawn);
    newest = alerts.at(-1)?.number ?? heard;
    unread.push(...fresh.filter((alert) => matters(alert, [here, ...choices.follows])));
    announce(weightiestFirst(fresh.filter((alert) => matters(alert, choices.follows))));
  }
  heard = recalled(newest);
}

function announce(alerts) {
  if (!alerts.length || !choices.follows.length) return;
  const more = alerts.length - MOST_AT_ONCE;
  const tag = (alert) => `${alert.number} ${alert.time}`; // so that several open tabs raise one notification
  if (more > 0) notify({{ _("More alerts")|tojson }}, {{ _("{number} more in the log.", number="#")|tojson }}.replace("#", more), "alerts.html", `more ${tag(alerts[0])}`);
  for (const alert of alerts.slice(0, MOST_AT_ONCE).reverse()) notify(alert.heading, alert.text, alert.page, tag(alert));
  if (choices.sound && audio?.state === "running" && choices.sounded !== tag(alerts[0])) {
    choose({ sounded: tag(alerts[0]) });
    chime(alerts[0].rank === URGENT ? [660, 880, 1100] : [660]);
  }
}

function mayNotify() {
  return choices.notify && window.Notification?.permission === "granted";
}

function notify(heading, body, page, tag) {
  if (!mayNotify()) return;
  const label = plainTitle.match(/^\[.+?\] /)?.[0] ?? ""; // a replay must not pass for the real night
  try {
    new Notification(label + heading, { body, tag: `${CHOICES} ${tag}` }).onclick = () => {
      focus();
      location.assign(page || "alerts.html");
    };
  } catch {
    choose({ notify: false }); // phones' browsers grant the permission, yet refuse a page's own notifications
    showChoices({{ _("This browser does not let a page show notifications.")|tojson }});
  }
}

function chime(pitches) {
  pitches.forEach((frequency, i) => {
    const start = audio.currentTime + i * 0.16;
    const [tone, volume] = [new OscillatorNode(audio, { frequency }), new GainNode(audio, { gain: 0 })];
    volume.gain.setTargetAtTime(0.25, start, 0.005).setTargetAtTime(0, start + 0.05, 0.08);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.6);
  });
}

// Browsers keep a page silent until its reader has clicked or typed in it.
function wakeAudio() {
  if (!choices.sound) return;
  audio ??= Object.assign(new AudioContext(), { onstatechange: () => showChoices() });
  if (audio.state !== "running") audio.resume();
}

function showChoices(problem = "") {
  if (!control) return;
  const [following, button] = [choices.follows.includes(here), control.querySelector("button")];
  button.textContent = FOLLOW[here.split("-")[0]];
  button.setAttribute("aria-pressed", following);
  control.querySelector("span").hidden = !following;
  control.querySelector("[name=notify]").checked = mayNotify();
  control.querySelector("[name=sound]").checked = choices.sound;
  const muted = choices.sound && audio?.state !== "running" && {{ _("Click anywhere on this page to let it play sounds.")|tojson }};
  const advice = following && (muted || {{ _("Alerts reach you while any page of this site is open.")|tojson }});
  control.querySelector("small").textContent = problem || advice || "";
  control.hidden = false;
}

async function askToNotify(wanted) {
  const answer = wanted && isSecureContext && (await window.Notification?.requestPermission());
  choose({ notify: answer === "granted" });
  const cause = isSecureContext ? {{ _("This browser has not allowed notifications.")|tojson }} : {{ _("Notifications need an https address.")|tojson }};
  showChoices(wanted && answer !== "granted" ? cause : "");
}

function startFollowing() {
  choose();
  wakeAudio();
  showChoices();
  document.addEventListener("visibilitychange", () => showTitle());
  addEventListener("storage", () => [choose(), showChoices()]);
  for (const gesture of ["click", "keydown"]) addEventListener(gesture, wakeAudio);
  if (!control) return;
  control.querySelector("button").onclick = () => {
    const others = choices.follows.filter((each) => each !== here);
    choose({ follows: others.length < choices.follows.length ? others : [...others, here] });
    showChoices();
  };
  control.querySelector("[name=notify]").onchange = ({ target }) => askToNotify(target.checked);
  control.querySelector("[name=sound]").onchange = ({ target }) => {
    choose({ sound: target.checked });
    wakeAudio();
    if (target.checked) chime([660]);
    showChoices();
  };
}
