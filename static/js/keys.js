// The whole loop by keyboard. The keys are listed under "View".

import { star, tileOf, tiles } from "./marks.js";
import { step, view, viewed } from "./viewer.js";

// P, X and E do what they do in Lightroom.
const OPEN_KEYS = ["o", "e"];
const MARK_KEYS = { l: "like", p: "like", c: "content", k: "colour", x: "unlike" };
const byId = (id) => document.getElementById(id);
const focus = (tile) => tile?.querySelector("input").focus();

/** The tile in the next row up or down that lies most nearly in line with this one. */
function across(tile, direction) {
  const own = tile.getBoundingClientRect();
  const beyond = tiles()
    .map((each) => ({ each, box: each.getBoundingClientRect() }))
    .filter(({ box }) => direction * (box.top - own.top) > own.height / 4);
  const cost = ({ box }) => 1e4 * Math.round(Math.abs(box.top - own.top) / 20) + Math.abs(box.left + box.right - own.left - own.right);
  return beyond.sort((a, b) => cost(a) - cost(b))[0]?.each;
}

function slide(by) {
  byId("lambda").stepUp(by);
  byId("lambda").dispatchEvent(new Event("input", { bubbles: true }));
}

function move(tile, key) {
  const by = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[key];
  const sideways = key === "ArrowLeft" || key === "ArrowRight";
  if (!by || (viewed() && !sideways)) return false;
  if (viewed()) step(by);
  else {
    const next = sideways ? tiles()[tiles().indexOf(tile) + by] : across(tile, by);
    if (next) focus(next);
    else (by > 0 ? document.querySelector("#more a") : byId("q"))?.focus();
  }
  return true;
}

async function drawOn(tile) {
  if (!viewed()) await view(tile);
  document.querySelector("#viewer[open] figcaption:not([inert]) [data-draw]")?.click();
}

/** Returns false for a key that means nothing here. */
function press(event) {
  const { target, shiftKey } = event;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (target.id === "q" && key === "ArrowDown" && byId("suggestions").hidden) return focus(tiles()[0]);
  if (target.matches("select, textarea, input:not([type=checkbox], [type=range])") || target.closest(".popup")) return false;
  if (event.repeat && !/^(Arrow|\[|\])/.test(key)) return false;
  if (viewed() && document.querySelector(".drawing")) return false;
  const tile = viewed() ?? target.closest(".tile");
  if (tile && key in MARK_KEYS) return tileOf(tile.dataset.id)?.querySelector(`[name=${MARK_KEYS[key]}]`).click();
  if (tile && key === "s") return star(tile, shiftKey);
  if (tile && key === "b") return drawOn(tile);
  if (tile && move(tile, key)) return true;
  if (viewed()) return OPEN_KEYS.includes(key) && byId("viewer").close();
  if (tile && OPEN_KEYS.includes(key)) return view(tile);
  if (key === "Enter" && tile && target.matches("input")) return byId("rerank").click();
  if (key === "[" || key === "]") return slide(key === "[" ? -2 : 2);
  if (key === "u") return byId("undo-round").click();
  if (key === "w") return byId("why").click();
  if (key === "?") return byId("view").click();
  if (key === "/") return byId("q").select();
  return false;
}

document.addEventListener("keydown", (event) => {
  const plain = !(event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented);
  if (plain && byId("tray") && press(event) !== false) event.preventDefault();
});

// With the letter keys at hand, Tab need only stop once at each picture.
function skipBadges() {
  document.querySelectorAll(".results .tile :is(.roles input, .star, .open)").forEach((each) => (each.tabIndex = -1));
}
addEventListener("pageshow", skipBadges);
document.addEventListener("htmx:afterSettle", skipBadges);
