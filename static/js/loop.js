// Ticked results show in the tray and in the address at once, before they are ranked by.

function showTicks() {
  const tray = document.getElementById("tray");
  if (!tray) return;
  const ticked = [...document.querySelectorAll("input[name=pick]:checked")];
  tray.querySelectorAll(".fresh").forEach((pick) => pick.remove());
  for (const box of ticked) {
    const pick = document.getElementById("ticked").content.firstElementChild.cloneNode(true);
    pick.querySelector("img").src = box.nextElementSibling.src;
    pick.addEventListener("click", () => box.click());
    tray.append(pick);
  }
  tray.scrollLeft = tray.scrollWidth;

  const address = new URL(location);
  if (!ticked.length && !address.searchParams.has("pick")) return;
  address.searchParams.delete("pick");
  ticked.forEach((box) => address.searchParams.append("pick", box.value));
  history.replaceState(history.state, "", address);
}

addEventListener("pageshow", showTicks);
document.addEventListener("htmx:historyRestore", showTicks);
document.addEventListener("htmx:afterSettle", ({ target }) => target.id === "status" || showTicks());
document.addEventListener("change", ({ target }) => target.name === "pick" && showTicks());

document.addEventListener("input", ({ target }) => {
  if (target.id === "lambda") document.querySelector(".slider output").value = target.valueAsNumber.toFixed(2);
});

// "Show more" replaces itself, so the keyboard carries on from the first new picture.
document.addEventListener("htmx:beforeSwap", ({ target }) => {
  if (target.id !== "more") return;
  const last = target.previousElementSibling;
  const carryOn = () => last.nextElementSibling.querySelector("input")?.focus({ preventScroll: true });
  document.addEventListener("htmx:afterSettle", carryOn, { once: true });
});

function closePopups(except) {
  for (const popup of document.querySelectorAll(".box details[open]")) popup.open = popup.contains(except);
}

document.addEventListener("click", ({ target }) => closePopups(target));
document.addEventListener("keydown", (event) => {
  const box = document.getElementById("q");
  if (event.key === "Escape") closePopups(null);
  if (event.key === "/" && box && !event.target.matches("[type=text], [type=search]")) {
    event.preventDefault();
    box.select();
  }
});
