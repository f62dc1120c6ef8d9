// Choosing a part of a picture by mouse, finger or keys: in the viewer, on its own page, and on the crop page.

import { follow } from "./drawing.js";
import { markPart, outline, partOf, pathAround } from "./marks.js";
import { viewed } from "./viewer.js";

const SIDES = ["left", "top", "right", "bottom"];
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEP = 2; // per cent, for an arrow key
const SLIP = 0.015; // of the picture: a click or a tap that moves less draws nothing
const form = () => document.getElementById("crop");
const drawing = () => document.querySelector(".drawing");
const sides = () => SIDES.map((side) => form().elements[side].valueAsNumber || 0);
const within = (value, least, most) => Math.min(Math.max(value, least), most);
let opener = null;

/** Chrome takes a quick stroke for a fling despite `touch-action`, and spends the next tap on stopping it. */
const holdStill = (event) => drawing() && event.preventDefault();

function draw(box) {
  box?.forEach((value, at) => (form().elements[SIDES[at]].value = value));
  if (!drawing()) return;
  const [left, top, right, bottom] = sides();
  form().elements.right.setCustomValidity(left < right ? "" : "Right must be more than left.");
  form().elements.bottom.setCustomValidity(top < bottom ? "" : "Bottom must be more than top.");
  drawing().querySelector(".shade").setAttribute("d", pathAround([0, 0, 100, 100]) + pathAround(sides()));
  drawing().querySelector(".edge").setAttribute("d", pathAround(sides()));
  drawing().addEventListener("touchmove", holdStill, { passive: false });
  drawing().tabIndex = 0;
  drawing().setAttribute("aria-describedby", "crop-help");
}

/** `link` says by its `data-draw` which of the form's buttons Enter presses. */
function begin(link) {
  opener = link;
  form().hidden = false;
  for (const button of form().querySelectorAll("button:not([type])")) button.classList.toggle("primary", button.value === link.dataset.draw);
  document.querySelector("#large .cropper").classList.add("drawing");
  draw(viewed() && partOf(viewed())?.split("-").slice(2));
  drawing().focus({ preventScroll: true });
  (drawing().closest("dialog") ?? window).scrollTo(0, 0);
}

function end() {
  const cropper = drawing();
  cropper.classList.remove("drawing");
  ["tabindex", "aria-describedby"].forEach((name) => cropper.removeAttribute(name));
  form().hidden = true;
  opener.focus({ preventScroll: true });
}

function showPicked(picture) {
  const [large, unpart, part] = [document.getElementById("large"), document.getElementById("unpart"), partOf(picture)];
  if (!unpart || form().dataset.source !== picture.dataset.id) return;
  outline(large, part);
  large.classList.toggle("rejected", part?.split("-")[1] === "n");
  if (!part && document.activeElement === unpart) large.querySelector("[data-draw]").focus({ preventScroll: true });
  unpart.hidden = !part;
  unpart.dataset.pick = part?.split("-").slice(0, 2).join("-") ?? "";
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("[data-draw], #viewer [data-pick]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.matches("[data-draw]")) begin(link);
  else markPart(viewed(), link.dataset.pick);
});

document.addEventListener("submit", (event) => {
  if (event.target !== form() || !viewed() || !event.submitter?.value) return;
  event.preventDefault();
  markPart(viewed(), [viewed().dataset.id, event.submitter.value, ...sides()].join("-").replace("-0-0-100-100", ""));
  end();
});
document.addEventListener("reset", ({ target }) => target === form() && end());

document.addEventListener("pointerdown", (event) => {
  if (!event.target.closest(".drawing") || event.button || !event.isPrimary) return;
  let start;
  let isDrag = false;
  follow(drawing().querySelector(".surface"), event, (x, y) => {
    start ??= [x, y];
    if (!(isDrag ||= Math.hypot(x - start[0], y - start[1]) > SLIP)) return;
    const near = [Math.min(x, start[0]), Math.min(y, start[1])].map((share) => Math.floor(100 * share));
    const far = [Math.max(x, start[0]), Math.max(y, start[1])].map((share) => Math.floor(100 * share) + 1);
    draw([...near, ...far]);
  });
});

function nudge([across, down], resizes) {
  const [left, top, right, bottom] = sides();
  if (resizes) return draw([left, top, within(right + STEP * across, left + 1, 100), within(bottom + STEP * down, top + 1, 100)]);
  const [x, y] = [within(STEP * across, -left, 100 - right), within(STEP * down, -top, 100 - bottom)];
  draw([left + x, top + y, right + x, bottom + y]);
}

// Before the page's other keys, for which the arrows mean another picture, and Escape closes the viewer.
document.addEventListener(
  "keydown",
  (event) => {
    const { key, target } = event;
    if (!drawing() || event.ctrlKey || event.metaKey || event.altKey) return;
    if (key === "Escape" && drawing().closest("#large")) form().reset();
    else if (target === drawing() && key in ARROWS) nudge(ARROWS[key], event.shiftKey);
    else if (target === drawing() && key === "Enter") event.repeat || form().querySelector(".primary").click();
    else return;
    event.preventDefault();
  },
  { capture: true },
);

document.addEventListener("input", ({ target }) => target.form === form() && draw());
addEventListener("pageshow", () => draw());
document.addEventListener("lookalike:marked", () => viewed() && showPicked(viewed()));
document.addEventListener("lookalike:viewed", ({ detail: picture }) => {
  if (picture.matches(".tile")) showPicked(picture); // it may have been marked while its page was on the way
});

// A long text opens at the words that matched.
function showWords() {
  const first = document.querySelector("#writing mark");
  if (first) first.parentElement.scrollTop = first.offsetTop - first.parentElement.clientHeight / 3;
}
addEventListener("pageshow", showWords);
document.addEventListener("lookalike:viewed", showWords);
