// Signs in from a link, and keeps a page current unless somebody is using it. Every form works without this.
"use strict";

const REFRESH_EVERY = 5000; // milliseconds, as are the next two
const REFRESH_IF_WAITING = 700;
const STILL_FOR = 2000; // since the last touch, so that a button never moves from under a finger
let touchedAt = -STILL_FOR;
let isEdited = false;

function localTimes(page) {
  if (document.documentElement.hasAttribute("data-zone")) return;
  const clock = new Intl.DateTimeFormat("en", { weekday: "short", hour: "numeric", minute: "2-digit" });
  for (const time of page.querySelectorAll("time")) time.textContent = clock.format(new Date(time.dateTime));
}

function isInUse() {
  return isEdited || document.querySelector("details[open]") || performance.now() - touchedAt < STILL_FOR;
}

async function refresh() {
  const stopped = document.getElementById("stopped");
  try {
    if (document.hidden || isInUse()) return;
    const reply = await fetch(location.href, { signal: AbortSignal.timeout(2 * REFRESH_EVERY) });
    if (reply.status === 401) return location.reload();
    if (!reply.ok) throw new Error(reply.status);
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    localTimes(page);
    for (const part of isInUse() ? [] : ["main", "#stopped"]) {
      const [old, fresh] = [document.querySelector(part), page.querySelector(part)];
      if (old.innerHTML !== fresh.innerHTML) old.replaceChildren(...fresh.childNodes);
    }
  } catch {
    const text = "The desk cannot be reached, so this page may be out of date.";
    stopped.replaceChildren(Object.assign(document.createElement("p"), { className: "warning", textContent: text }));
  } finally {
    setTimeout(refresh, document.querySelector("[data-waiting]") ? REFRESH_IF_WAITING : REFRESH_EVERY);
  }
}

function signIn() {
  const form = document.getElementById("sign-in");
  if (!form || !location.hash) return;
  form.elements.secret.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname);
  form.submit();
}

signIn();
addEventListener("hashchange", signIn);
localTimes(document);
addEventListener("input", () => (isEdited = true));
addEventListener("pointerdown", () => (touchedAt = performance.now()));
for (const link of document.querySelectorAll("[data-back]")) {
  link.onclick = () => history.length < 2 || (history.back(), false); // which keeps what was typed
}
if (document.querySelector("[data-refreshes]")) setTimeout(refresh, REFRESH_IF_WAITING);
