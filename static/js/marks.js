// Picks and stars on results. Fresh picks show in the tray and in the address at once, before they are ranked by.

import { askAgain, isOutOfDate, isPoll, isTravelling } from "./requests.js";

const MARKS = ["like", "content", "colour", "unlike"];
const LETTERS = "lckn"; // of the marks, in a part such as 12-l-10-20-45-80: the picture, its mark and the box
const GLANCE_MS = 400; // new results have not been seen any sooner
export const tiles = () => [...document.querySelectorAll(".results .tile")];
export const tileOf = (id) => document.getElementById(`i${id}`);
const ticks = (within) => [...within.querySelectorAll(":checked")].filter((box) => MARKS.includes(box.name));
const undone = () => [...document.querySelectorAll("[name=undone]")];
const parts = () => [...document.querySelectorAll("#tray [name=part]")];
const partField = (id) => parts().find(({ value }) => value.startsWith(`${id}-`));
const field = (properties) => {
  const input = Object.assign(document.createElement("input"), properties);
  input.setAttribute("form", "ask");
  return input;
};
let lastStarred = null;
let glance = null;

/** The part that a tile's or a pick's fresh mark is about, if any. */
export const partOf = (picture) => partField(picture.dataset.id)?.value;

export const pathAround = ([left, top, right, bottom]) => `M${left} ${top}H${right}V${bottom}H${left}z`;

export function outline(picture, part) {
  const path = part ? pathAround(part.split("-").slice(2)) : "";
  picture.querySelectorAll(".picked path").forEach((each) => each.setAttribute("d", path));
}

function showFace(pick, part) {
  pick.classList.toggle("part", part.split("-").length > 2);
  const address = new URL(part, new URL(document.getElementById("tray").dataset.examples, location));
  pick.querySelectorAll("img").forEach((image) => (image.src = address));
}

/** Marks a tile, or anew a pick in the tray. A `part` without a box is the whole picture. */
export function markPart(picture, part) {
  const [id, letter, ...box] = part.split("-");
  const name = MARKS[LETTERS.indexOf(letter)];
  if (!picture.matches(".tile")) {
    ticks(picture).forEach((each) => each.remove());
    picture.append(field({ type: "checkbox", name, value: id, hidden: true }));
    picture.className = `pick fresh as-${name}`;
    showFace(picture, part);
  }
  const tick = picture.querySelector(`[name=${name}]`);
  tick.checked = true;
  tick.dispatchEvent(new CustomEvent("change", { bubbles: true, detail: box.length ? part : null }));
}

function showTicks() {
  const tray = document.getElementById("tray");
  if (!tray) return;
  tray.querySelectorAll(".mirrored").forEach((pick) => pick.remove());
  for (const held of ticks(tray).filter((box) => tileOf(box.value))) {
    // "Show more" has brought its tile.
    tileOf(held.value).querySelector(`[name=${held.name}]`).checked = true;
    held.closest(".pick").remove();
  }
  const fresh = ticks(document.getElementById("main"));
  tray.querySelectorAll("[data-id]").forEach((pick) => (pick.hidden = fresh.some((box) => box.value === pick.dataset.id)));
  tray.append(...fresh.map(mirror));
  fresh.map((box) => tileOf(box.value)).forEach((tile) => outline(tile, partOf(tile)));
  tray.scrollLeft = tray.scrollWidth;
  const isWaiting = (box) => undone().some(({ value }) => value === box.value);
  tray.classList.toggle("ready", !ticks(document).every(isWaiting));
  writeAddress();
}

/** A tile's pick, for the tray. */
function mirror(box) {
  const pick = document.getElementById("ticked").content.firstElementChild.cloneNode(true);
  const { href, ariaLabel } = tileOf(box.value).querySelector(".open");
  pick.classList.add(`as-${box.name}`);
  pick.dataset.id = box.value;
  Object.assign(pick.querySelector("a"), { href, ariaLabel, title: ariaLabel });
  if (partOf(pick)) showFace(pick, partOf(pick));
  else pick.querySelector("img").src = tileOf(box.value).querySelector("img").src;
  pick.querySelector("button").addEventListener("click", () => {
    box.click();
    box.closest(".tile").querySelector("input").focus({ preventScroll: true });
  });
  return pick;
}

function writeAddress() {
  if (isTravelling()) return;
  const address = new URL(location);
  [...MARKS, "undone", "part"].forEach((name) => address.searchParams.has(name) && address.searchParams.delete(name));
  [...undone(), ...parts(), ...ticks(document)].forEach(({ name, value }) => address.searchParams.append(name, value));
  const shortlist = document.querySelector("#starring [name=shortlist]")?.value;
  if (shortlist) address.searchParams.set("shortlist", shortlist);
  history.replaceState(history.state, "", address);
  carrySearch();
}

/** Every link or form that leads on from the search takes it as it is now. */
export function carrySearch() {
  document.querySelectorAll("a[data-carries-search]").forEach((link) => (link.search = location.search));
  document.querySelectorAll("form[data-carries-search]").forEach((form) => (form.action = form.action.split("?")[0] + location.search));
}

// A picture counts as shown, and so as passed over, only once most of it has been clear of the dock.
function noteReach() {
  const reach = document.querySelector("[name=reach]");
  if (!reach || glance || isOutOfDate()) return;
  const fold = document.querySelector(".dock").getBoundingClientRect().top;
  const all = tiles();
  let count = Number(reach.value);
  for (let box; count < all.length && (box = all[count].getBoundingClientRect()).top + 0.7 * box.height < fold; ) count++;
  reach.value = count;
}

function refresh() {
  const reach = document.querySelector("[name=reach]");
  if (!reach) return;
  showTicks();
  reach.value ||= 0;
  clearTimeout(glance);
  glance = setTimeout(() => {
    glance = null;
    noteReach();
  }, GLANCE_MS);
}

/** Stars or unstars a tile, or a pick in the tray. With `range`, so are all tiles back to the one starred before, but for rejected ones. */
export async function star(tile, range) {
  const button = tile.querySelector(".star");
  if (!button) return;
  const all = tile.matches(".tile") ? tiles() : [tile];
  const ends = [all.indexOf(tile), all.indexOf(range && all.includes(lastStarred) ? lastStarred : tile)];
  const adding = button.ariaPressed !== "true";
  const chosen = all
    .slice(Math.min(...ends), Math.max(...ends) + 1)
    .filter((each) => each === tile || !(adding && each.querySelector("[name=unlike]").checked))
    .map((each) => each.querySelector(".star"));
  const body = new FormData(button.form);
  chosen.forEach((each) => body.append(adding ? "image" : "remove", each.value));
  lastStarred = tile;
  const response = await fetch(button.form.action, { method: "POST", body, headers: { Accept: "application/json" } }).catch(() => null);
  const saved = response?.ok && !response.redirected;
  if (saved) {
    const { shortlist } = await response.json(); // which the first star makes
    document.querySelectorAll("input[name=shortlist]").forEach((input) => (input.value = shortlist));
    writeAddress();
    chosen.forEach(({ value }) => document.querySelectorAll(`.star[value="${value}"]`).forEach((each) => (each.ariaPressed = adding)));
  }
  document.dispatchEvent(new CustomEvent("lookalike:trouble", { detail: saved ? "" : "The shortlist was not changed. Reload the page." }));
}

addEventListener("pageshow", refresh);
addEventListener("scroll", noteReach, { passive: true });
document.addEventListener("htmx:historyRestore", refresh);
document.addEventListener("htmx:afterSettle", ({ target }) => isPoll(target) || refresh());

// A new mark takes the place of the old one's box, with its own `part` or with none.
document.addEventListener("change", ({ target, detail: part }) => {
  if (!MARKS.includes(target.name)) return;
  const tile = target.closest(".tile, .pick");
  if (!tile || !document.getElementById("tray")) return;
  ticks(tile).forEach((box) => (box.checked = box === target));
  undone().find(({ value }) => value === target.value)?.remove();
  partField(target.value)?.remove();
  if (part) document.getElementById("tray").append(field({ type: "hidden", name: "part", value: part }));
  tiles().forEach((each) => each.classList.toggle("latest", each === tile));
  showTicks();
  askAgain();
  document.dispatchEvent(new Event("lookalike:marked"));
});

document.addEventListener("click", (event) => {
  const button = event.target.closest(".tile .star");
  if (!button) return;
  event.preventDefault();
  star(button.closest(".tile"), event.shiftKey);
});
