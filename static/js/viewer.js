// A result at full size, over the results, which stay as they were. Its address is the search's, with #view-ID.

import { star, tiles } from "./marks.js";

const SWIPE_PIXELS = 50;
const dialog = () => document.getElementById("viewer");
let current = null;
let latestAddress = "";

export const viewed = () => (dialog()?.open ? current : null);

function showMarks() {
  for (const button of viewed() ? dialog().querySelectorAll("[data-mark]") : []) {
    const { mark } = button.dataset;
    button.ariaPressed = mark === "star" ? current.querySelector(".star").ariaPressed : current.querySelector(`[name=${mark}]`).checked;
  }
}

export async function view(tile) {
  current = tile;
  noteAddress();
  const isNewPlace = !dialog().open && !location.hash.startsWith("#view-");
  if (!dialog().open) dialog().showModal();
  showMarks();
  if (isNewPlace) history.pushState({ viewer: true }, "", `#view-${tile.dataset.id}`);
  else history.replaceState(history.state, "", `#view-${tile.dataset.id}`);
  const address = (document.getElementById("own-page").href = tile.querySelector(".open").pathname + location.search);
  const html = await fetch(address).then((response) => response.text(), () => "");
  if (current !== tile) return;
  const parts = new DOMParser().parseFromString(html, "text/html").querySelectorAll("#large, #facts");
  dialog().querySelector(".portrait").replaceChildren(...(parts.length ? parts : ["This picture cannot be shown."]));
}

export function step(by) {
  const all = tiles();
  const at = all.indexOf(current) + by;
  if (all[at]) view(all[at]);
  if (at >= all.length - 2) document.querySelector("#more a")?.click();
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const opener = target.closest(".results .open");
  if (opener && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    view(opener.closest(".tile"));
  }
  const { step: by, mark } = target.closest("#viewer button")?.dataset ?? {};
  if (by) step(Number(by));
  if (mark === "star") star(current);
  else if (mark) current.querySelector(`[name=${mark}]`).click();
});

// A sideways swipe on the picture steps, unless the page is zoomed in and the finger is panning.
let touched = null;
document.addEventListener("touchstart", ({ target, touches }) => {
  touched = touches.length === 1 && visualViewport.scale < 1.01 && target.closest("#viewer figure") ? touches[0] : null;
});
document.addEventListener("touchend", ({ changedTouches: [{ clientX, clientY }] }) => {
  if (!touched || !viewed()) return;
  const across = touched.clientX - clientX;
  if (Math.abs(across) > Math.max(SWIPE_PIXELS, 2 * Math.abs(touched.clientY - clientY))) step(Math.sign(across));
});

document.addEventListener("change", showMarks);
document.addEventListener("lookalike:trouble", showMarks);

// Back closes the viewer, and closing it goes back. Either way, marks made meanwhile stay in the address.
function leave() {
  history.replaceState(history.state, "", latestAddress);
  current.querySelector("input").focus({ preventScroll: true });
  current = null;
}

function noteAddress() {
  latestAddress = location.pathname + location.search;
}

addEventListener(
  "popstate",
  (event) => {
    if (!current) return;
    event.stopImmediatePropagation(); // or htmx would fetch the page again
    leave();
    dialog().close();
  },
  { capture: true },
);
document.addEventListener("close", () => current && (history.state?.viewer ? history.back() : leave()), { capture: true });
document.addEventListener("change", noteAddress);
document.addEventListener("htmx:replacedInHistory", () => {
  noteAddress();
  if (viewed()) history.replaceState({ viewer: true }, "", `#view-${current.dataset.id}`);
});

addEventListener("pageshow", () => {
  const tile = location.hash.startsWith("#view-") && document.getElementById(`i${location.hash.slice(6)}`);
  if (tile) view(tile);
});
