// Concepts that fit what is being typed, in the search box and in the concept list's filter.

const MOST = 7;
const concepts = () => [...document.querySelectorAll("input[name=concept]")];
const list = () => document.getElementById("suggestions");
const fits = (concept, typed) => ` ${concept.value.toLowerCase()}`.includes(` ${typed.trim().toLowerCase()}`);

function show(box, options) {
  list().replaceChildren(...options);
  list().hidden = !options.length;
  box.setAttribute("aria-expanded", options.length > 0);
  box.removeAttribute("aria-activedescendant");
}

function suggest(box) {
  const typed = box.value.split(",").at(-1);
  const fitting = typed.trim() ? concepts().filter((concept) => fits(concept, typed)) : [];
  fitting.sort((a, b) => b.dataset.count - a.dataset.count);
  const options = fitting.slice(0, MOST).map((concept, number) => {
    const option = document.createElement("li");
    Object.assign(option, { id: `suggestion-${number}`, role: "option", textContent: concept.value });
    option.dataset.note = Number(concept.dataset.count) ? `about ${concept.dataset.count}` : "";
    option.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the box focused
    option.addEventListener("click", () => choose(box, option));
    return option;
  });
  show(box, options);
}

function choose(box, option) {
  box.value = [...box.value.split(",").slice(0, -1), ` ${option.textContent}`].join(",").trim();
  document.getElementById("search").click();
}

function step(box, by) {
  const options = [...list().children];
  const at = options.findIndex((option) => option.ariaSelected === "true");
  const next = options.at(at < 0 && by < 0 ? -1 : (at + by) % options.length);
  options.forEach((option) => (option.ariaSelected = option === next));
  box.setAttribute("aria-activedescendant", next.id);
}

document.addEventListener("input", ({ target }) => {
  if (target.id === "q") suggest(target);
  if (target.id === "concept-filter") {
    concepts().forEach((concept) => (concept.parentElement.hidden = !fits(concept, target.value)));
  }
});

document.addEventListener("focusout", ({ target }) => target.id === "q" && list() && show(target, []));

document.addEventListener("keydown", (event) => {
  const box = event.target;
  if (box.id === "concept-filter" && event.key === "Enter") concepts().find((each) => fits(each, box.value))?.click();
  if (box.id !== "q" || list().hidden || event.isComposing) return;
  const selected = list().querySelector("[aria-selected=true]");
  if (event.key === "ArrowDown") step(box, 1);
  else if (event.key === "ArrowUp") step(box, -1);
  else if (event.key === "Escape") show(box, []);
  else if (event.key === "Enter" && selected) choose(box, selected);
  else return;
  event.preventDefault();
});
