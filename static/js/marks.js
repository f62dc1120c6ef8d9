// Marks and stars on results. Fresh marks show in the tray and in the address at once, before they are ranked by.

export const MARKS = ["like", "content", "colour", "unlike"];
export const tiles = () => [...document.querySelectorAll(".results .tile")];
const ticks = (within) => [...within.querySelectorAll(":checked")].filter((box) => MARKS.includes(box.name));
let lastStarred = null;

function showTicks() {
  const tray = document.getElementById("tray");
  if (!tray) return;
  tray.querySelectorAll(".fresh").forEach((pick) => pick.remove());
  for (const box of ticks(document.getElementById("main"))) {
    const pick = document.getElementById("ticked").content.firstElementChild.cloneNode(true);
    pick.classList.add(`as-${box.name}`);
    pick.querySelector("img").src = box.closest(".tile").querySelector("img").src;
    pick.addEventListener("click", () => box.click());
    tray.append(pick);
  }
  tray.scrollLeft = tray.scrollWidth;

  const address = new URL(location);
  MARKS.forEach((mark) => address.searchParams.has(mark) && address.searchParams.delete(mark));
  ticks(document).forEach((box) => address.searchParams.append(box.name, box.value));
  const shortlist = document.querySelector("#starring [name=shortlist]")?.value;
  if (shortlist) address.searchParams.set("shortlist", shortlist);
  history.replaceState(history.state, "", address);
  document.querySelectorAll("[data-carries-search]").forEach((link) => (link.search = address.search));
}

// A picture counts as shown, and so as passed over, only once most of it has been clear of the dock.
function noteReach() {
  const reach = document.querySelector("[name=reach]");
  if (!reach) return;
  const fold = document.querySelector(".dock").getBoundingClientRect().top;
  const all = tiles();
  let count = Number(reach.value);
  for (let box; count < all.length && (box = all[count].getBoundingClientRect()).top + 0.7 * box.height < fold; ) count++;
  reach.value = count;
}

function refresh() {
  showTicks();
  noteReach();
}

/** Stars or unstars a tile. With `range`, so are all tiles back to the one starred before, but for rejected ones. */
export async function star(tile, range) {
  const button = tile.querySelector(".star");
  if (!button) return;
  const all = tiles();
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
    showTicks();
    chosen.forEach((each) => (each.ariaPressed = adding));
  }
  tile.dispatchEvent(new CustomEvent("lookalike:trouble", { bubbles: true, detail: saved ? "" : "The shortlist was not changed. Reload the page." }));
}

addEventListener("pageshow", refresh);
addEventListener("scroll", noteReach, { passive: true });
document.addEventListener("htmx:historyRestore", refresh);
document.addEventListener("htmx:afterSettle", ({ target }) => target.id === "status" || refresh());

document.addEventListener("change", ({ target }) => {
  if (!MARKS.includes(target.name)) return;
  const tile = target.closest(".tile");
  if (tile) ticks(tile).forEach((box) => (box.checked = box === target));
  showTicks();
});

document.addEventListener("click", (event) => {
  const button = event.target.closest(".tile .star");
  if (!button) return;
  event.preventDefault();
  star(button.closest(".tile"), event.shiftKey);
});
