// What every page does with htmx: report failures, keep the place, and follow indexing.

const places = new Map();

function complain(text) {
  Object.assign(document.getElementById("trouble"), { textContent: text, hidden: !text });
}

document.addEventListener("htmx:sendError", () => complain("Lookalike is not answering. Is it still running?"));
document.addEventListener("htmx:afterOnLoad", ({ detail: { xhr } }) => {
  const reasons = { 403: "Reload the page and try again.", 413: "That file is too large." };
  const failed = xhr.status > 400 && xhr.status !== 404;
  complain(failed ? (reasons[xhr.status] ?? "Something went wrong. The server's output says what.") : "");
});

document.addEventListener("lookalike:trouble", ({ detail }) => complain(detail));

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-send]")) target.form.requestSubmit();
});

// Pages are not cached in the browser's storage, so Back fetches them and the place is kept here.
document.addEventListener("htmx:beforeRequest", () => places.set(location.href, scrollY));
document.addEventListener("htmx:historyRestore", () => scrollTo(0, places.get(location.href) ?? 0));

function refresh() {
  htmx.ajax("GET", location.href, { target: "body", swap: "innerHTML" });
}

function hasUnsentInput() {
  const typed = [...document.querySelectorAll("input[type=text], textarea")];
  return typed.some((field) => field.value !== field.defaultValue) || document.querySelector("details[open]");
}

// A managing page may hold an upload or an unsaved form, so it is never replaced unasked.
const holdsWork = () => document.querySelector(".tabs") && !document.querySelector("[data-follows-indexing]");

// Newly indexed pictures appear by themselves only where that moves nothing that a person is looking at.
document.addEventListener("htmx:afterSettle", ({ target }) => {
  if (target.id !== "status" || !target.querySelector("#latest") || holdsWork() || hasUnsentInput()) return;
  const finished = !target.hasAttribute("data-busy");
  if (document.querySelector(".blank") || (finished && !location.search && !scrollY)) refresh();
});

document.addEventListener("click", (event) => {
  if (event.target.id !== "latest" || holdsWork()) return;
  event.preventDefault();
  refresh();
});

document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-tick-all]")) return;
  const boxes = [...target.form.querySelectorAll("[type=checkbox]")];
  const ticked = boxes.every((box) => box.checked);
  boxes.forEach((box) => (box.checked = !ticked));
});
