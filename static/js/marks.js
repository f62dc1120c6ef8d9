// Picks and stars on results. Fresh picks show in the tray and in the address at once, before they are ranked by.

import { askAgain, isOutOfDate, isPoll, isTravelling } from "./requests.js";

const MARKS = ["like", "content", "colour", "unlike"];
const GLANCE_MS = 400; // new results have not been seen any sooner
export const tiles = () => [...document.querySelectorAll(".results .tile")];
export const tileOf = (id) => document.getElementById(`i${id}`);
const ticks = (within) => [...within.querySelectorAll(":checked")].filter((box) => MARKS.includes(box.name));
const undone = () => [...document.querySelectorAll("[name=undone]")];
let lastStarred = null;
let glance = null;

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
  pick.querySelector("img").src = tileOf(box.value).querySelector("img").src;
  pick.querySelector("button").addEventListener("click", () => {
    box.click();
    box.closest(".tile").querySelector("input").focus({ preventScroll: true });
  });
  return pick;
}

function writeAddress() {
  if (isTravelling()) return;
  const address = new URL(location);
  [...MARKS, "undone"].forEach((name) => address.searchParams.has(name) && address.searchParams.delete(name));
  [...undone(), ...ticks(document)].forEach((field) => address.searchParams.append(field.name, field.value));
  const shortlist = document.querySelector("#starring [name=shortlist]")?.value;
  if (shortlist) address.searchParams.set("shortlist", shortlist);
  history.replaceState(history.state, "", address);
  carrySearch();
}

/** Every link that leads on from the search takes it as it is now. */
export function carrySearch() {
  document.querySelectorAll("[data-carries-search]").forEach((link) => (link.search = location.search));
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

document.addEventListener("change", ({ target }) => {
  if (!MARKS.includes(target.name)) return;
  const tile = target.closest(".tile");
  if (!tile || !document.getElementById("tray")) return;
  ticks(tile).forEach((box) => (box.checked = box === target));
  undone().find(({ value }) => value === target.value)?.remove();
  tiles().forEach((each) => each.classList.toggle("latest", each === tile));
  showTicks();
  askAgain();
});

document.addEventListener("click", (event) => {
  const button = event.target.closest(".tile .star");
  if (!button) return;
  event.preventDefault();
  star(button.closest(".tile"), event.shiftKey);
});
