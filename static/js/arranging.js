// Arranging a shortlist without reloading: by dragging, by the arrow keys, and by each card's own form.
// Moves show at once and are sent one at a time. After the last, the list is the server's again.

const EDGE = 70; // pixels from the window's edge, within which a drag scrolls
const list = () => document.getElementById("arranged");
const cards = () => [...list().children];

let sending = Promise.resolve();
let unsent = 0;
let drag = null;

function send(card, fields) {
  const body = new URLSearchParams({ move: card.dataset.id, ...fields });
  body.set("csrfmiddlewaretoken", card.querySelector("[name=csrfmiddlewaretoken]").value);
  list().ariaBusy = "true";
  unsent += 1;
  sending = sending.then(async () => {
    const html = await fetch(location.href, { method: "POST", body }).then((answer) => answer.text()).catch(() => "");
    const page = new DOMParser().parseFromString(html, "text/html");
    const trouble = page.getElementById("arranged") ? page.querySelector(".toast[role=status]")?.textContent : "The move was not saved. Reload the page.";
    document.dispatchEvent(new CustomEvent("lookalike:trouble", { detail: trouble ?? "" }));
    if (--unsent) return;
    if (!drag && page.getElementById("arranged")) adopt(page.getElementById("arranged"), card);
    list().ariaBusy = "false";
  });
}

function adopt(fresh, moved) {
  const focused = document.activeElement;
  const control = `[data-id="${focused.closest("#arranged > li")?.dataset.id}"] [data-control="${focused.dataset.control}"]`;
  list().replaceWith(fresh);
  const same = fresh.querySelector(control);
  (same?.disabled ? same.form.querySelector(".handle") : same)?.focus({ preventScroll: true });
  const position = fresh.querySelector(`[data-id="${moved.dataset.id}"] [name=position]`);
  document.getElementById("moved").textContent = position ? `Now at position ${position.value}.` : "Moved to another page.";
}

function putBeside(card, other) {
  const side = cards().indexOf(other) < cards().indexOf(card) ? "before" : "after";
  const focused = document.activeElement;
  other[side](card);
  focused.focus({ preventScroll: true });
  return { [side]: other.dataset.id };
}

function step(card, steps) {
  const other = cards()[Math.min(Math.max(cards().indexOf(card) + steps, 0), cards().length - 1)];
  if (other !== card) send(card, putBeside(card, other));
  return other !== card;
}

document.addEventListener("submit", (event) => {
  const card = event.target.closest("#arranged > li");
  if (!card) return;
  event.preventDefault();
  const { name, value } = event.submitter ?? {};
  if (!name) send(card, { position: event.target.position.value });
  else if (!step(card, name === "before" ? -1 : 1)) send(card, { [name]: value }); // to the neighbouring page
});

document.addEventListener("keydown", (event) => {
  if (!event.target.matches("#arranged .handle") || event.altKey || event.metaKey || event.ctrlKey) return;
  const columns = getComputedStyle(list()).gridTemplateColumns.split(" ").length;
  const steps = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns, Home: -Infinity, End: Infinity }[event.key];
  if (!steps) return;
  event.preventDefault();
  step(event.target.closest("li"), steps);
  event.target.scrollIntoView({ block: "nearest" });
});

// A finger drags by the handle alone, so that the page can still be scrolled.
document.addEventListener("pointerdown", (event) => {
  const grip = event.target.closest(event.pointerType === "mouse" ? "#arranged :is(.handle, img)" : "#arranged .handle");
  if (!grip || event.button || drag) return;
  const card = grip.closest("li");
  drag = { card, next: card.nextElementSibling, x: event.clientX, y: event.clientY, hasMoved: false };
  list().setPointerCapture(event.pointerId);
  card.classList.add("lifted");
  requestAnimationFrame(follow);
});

function follow() {
  if (!drag) return;
  if (drag.hasMoved) {
    scrollBy(0, (Math.max(drag.y - innerHeight + EDGE, 0) - Math.max(2 * EDGE - drag.y, 0)) / 5);
    hover();
  }
  requestAnimationFrame(follow);
}

function hover() {
  const other = document.elementFromPoint(drag.x, drag.y)?.closest("#arranged > li");
  if (other && other !== drag.card) putBeside(drag.card, other);
}

document.addEventListener("pointermove", ({ clientX: x, clientY: y }) => drag && Object.assign(drag, { x, y, hasMoved: true }));

function drop(isWanted) {
  if (!drag) return;
  hover();
  const { card, next } = drag;
  drag = null;
  card.classList.remove("lifted");
  if (!isWanted) list().insertBefore(card, next);
  else if (card.nextElementSibling !== next) {
    send(card, card.nextElementSibling ? { before: card.nextElementSibling.dataset.id } : { after: card.previousElementSibling.dataset.id });
  }
}

document.addEventListener("pointerup", () => drop(true));
document.addEventListener("pointercancel", () => drop(false));
document.addEventListener("keydown", ({ key }) => key === "Escape" && drop(false));
addEventListener("beforeunload", (event) => unsent && event.preventDefault());
