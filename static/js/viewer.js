// A result or a pick at full size, over the results, which stay as they were. Its address is the search's, with #view-ID.

import { carrySearch, star, tileOf, tiles } from "./marks.js";
import { isOutOfDate } from "./requests.js";

const SWIPE_PIXELS = 50;
const dialog = () => document.getElementById("viewer");
const picks = () => [...document.querySelectorAll("#tray [data-id]:not([hidden], .mirrored)")];
const pictureOf = (id) => tileOf(id) ?? picks().find((pick) => pick.dataset.id === id);
const inAddress = () => location.hash.startsWith("#view-") && pictureOf(location.hash.slice(6));
let current = null; // a tile, or a pick in the tray that has none
let latestAddress = "";

export const viewed = () => (dialog()?.open ? current : null);

function showMarks() {
  for (const button of viewed() ? dialog().querySelectorAll("[data-mark]") : []) {
    const { mark } = button.dataset;
    button.hidden = mark !== "star" && !current.matches(".tile");
    button.ariaPressed = mark === "star" ? current.querySelector(".star").ariaPressed : Boolean(current.querySelector(`[name=${mark}]:checked`));
  }
}

export async function view(picture) {
  if (isOutOfDate()) return; // the answer under way would take the picture away
  current = picture;
  dialog().querySelector("figcaption")?.toggleAttribute("inert", true); // it is about the picture before
  noteAddress();
  const isNewPlace = !dialog().open && !location.hash.startsWith("#view-");
  if (!dialog().open) dialog().showModal();
  showMarks();
  if (isNewPlace) history.pushState({ viewer: true }, "", `#view-${picture.dataset.id}`);
  else history.replaceState(history.state, "", `#view-${picture.dataset.id}`);
  const { pathname } = picture.querySelector(".open");
  document.getElementById("original").href = `${pathname}original`;
  document.getElementById("own-page").href = pathname + location.search;
  const search = new URLSearchParams(location.search); // for the words to highlight, and the part that is picked
  if (picture.dataset.matched) search.set("matched", picture.dataset.matched);
  const html = await fetch(`${pathname}?${search}`).then((response) => response.text(), () => "");
  if (current !== picture) return;
  const parts = new DOMParser().parseFromString(html, "text/html").querySelectorAll("#large, #facts");
  dialog().querySelector(".portrait").replaceChildren(...(parts.length ? parts : ["This picture cannot be shown."]));
  carrySearch();
  document.dispatchEvent(new CustomEvent("lookalike:viewed", { detail: picture }));
}

export function step(by) {
  const all = current.matches(".tile") ? tiles() : picks();
  const at = all.indexOf(current) + by;
  if (all[at]) view(all[at]);
  if (current.matches(".tile") && at >= all.length - 2) document.querySelector("#more a")?.click();
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const opener = target.closest(":is(.results, #tray) .open");
  if (opener && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    view(pictureOf(opener.closest("[data-id]").dataset.id));
  }
  const { step: by, mark } = target.closest("#viewer button")?.dataset ?? {};
  if (by) step(Number(by));
  if (mark === "star") star(current);
  else if (mark) current.querySelector(`[name=${mark}]`).click();
});

// A sideways swipe on the picture steps, unless the page is zoomed in and the finger is panning.
let touched = null;
document.addEventListener("touchstart", ({ target, touches }) => {
  touched = touches.length === 1 && visualViewport.scale < 1.01 && target.closest("#viewer figure:not(:has(.drawing))") ? touches[0] : null;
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
  const picture = current;
  current = null;
  picture.querySelector("input:not([hidden]), a").focus({ preventScroll: true });
  setTimeout(() => reveal(picture)); // after the browser has gone back to its old place
}

function reveal(picture) {
  const { top, bottom } = picture.getBoundingClientRect();
  const [bar, dock] = [".bar", ".dock"].map((name) => document.querySelector(name).getBoundingClientRect());
  if (picture.matches(".tile") && (top < Math.max(bar.bottom, 0) || bottom > dock.top)) picture.scrollIntoView({ block: "center" });
}

function goForward() {
  history.replaceState(history.state, "", latestAddress + location.hash);
  view(inAddress());
}

function noteAddress() {
  latestAddress = location.pathname + location.search;
}

addEventListener(
  "popstate",
  (event) => {
    if (!current) return void (inAddress() && goForward());
    event.stopImmediatePropagation(); // or htmx would fetch the page again
    dialog().close();
    leave();
  },
  { capture: true },
);
document.addEventListener("close", () => current && (history.state?.viewer ? history.back() : leave()), { capture: true });
document.addEventListener("change", noteAddress);
document.addEventListener("lookalike:trouble", noteAddress);
document.addEventListener("htmx:afterSettle", noteAddress);
document.addEventListener("htmx:replacedInHistory", () => {
  noteAddress();
  if (viewed()) history.replaceState({ viewer: true }, "", `#view-${current.dataset.id}`);
});

addEventListener("pageshow", () => inAddress() && view(inAddress()));
