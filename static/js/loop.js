// The search page between rounds: the slider, popups, and where the keyboard's focus goes.

import { askAgain, isPoll } from "./requests.js";

document.addEventListener("input", ({ target }) => {
  if (target.id !== "lambda") return;
  document.querySelector(".slider output").value = target.valueAsNumber.toFixed(2);
  if (!askAgain()) htmx.trigger(target, "lookalike:slide");
});

// With nothing new to rank by, Re-rank keeps the place and says what it needs.
document.addEventListener("click", (event) => {
  if (event.target.id !== "rerank" || document.querySelector("#tray .fresh")) return;
  const { value, defaultValue } = document.getElementById("q");
  if (value !== defaultValue) return;
  event.preventDefault();
  document.querySelector(".toast.done")?.remove();
  const advice = { className: "note toast done", role: "status", textContent: "Pick a picture first, or choose “None of these” below the results." };
  document.getElementById("main").append(Object.assign(document.createElement("p"), advice));
});

// When what had the focus is replaced, the keyboard carries on from the first new picture.
document.addEventListener("htmx:beforeSwap", ({ target }) => {
  if (!document.getElementById("tray") || isPoll(target)) return;
  const had = document.activeElement;
  const before = target.id === "more" ? document.querySelectorAll(".tile").length : 0;
  const carryOn = () => {
    const isLost = !had.isConnected && document.activeElement === document.body;
    if (isLost) document.querySelectorAll(".tile [name=like]")[before]?.focus({ preventScroll: true });
  };
  document.addEventListener("htmx:afterSettle", carryOn, { once: true });
});

// On a narrow screen the timeline scrolls sideways, and shows where the results begin.
function showTimeline() {
  for (const stop of document.querySelectorAll(".timeline [aria-current]")) {
    const row = stop.closest("ul");
    row.scrollLeft = stop.offsetLeft + (stop.offsetWidth - row.clientWidth) / 2;
  }
}
addEventListener("pageshow", showTimeline);
document.addEventListener("htmx:afterSettle", ({ target }) => target === document.body && showTimeline());

const openPopup = () => document.querySelector("details[name=popup][open]");

document.addEventListener("click", ({ target }) => {
  if (openPopup() && !openPopup().contains(target)) openPopup().open = false;
});

document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape" || !openPopup()) return;
  openPopup().querySelector("summary").focus();
  openPopup().open = false;
});
