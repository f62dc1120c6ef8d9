// The search page between rounds: the slider's figure, popups, and where the keyboard's focus goes.

document.addEventListener("input", ({ target }) => {
  if (target.id === "lambda") document.querySelector(".slider output").value = target.valueAsNumber.toFixed(2);
});

// When what had the focus is replaced, the keyboard carries on from the first new picture.
document.addEventListener("htmx:beforeSwap", ({ target }) => {
  if (!document.getElementById("tray") || target.id === "status") return;
  const had = document.activeElement;
  const before = target.id === "more" ? document.querySelectorAll(".tile").length : 0;
  const carryOn = () => {
    const isLost = !had.isConnected && document.activeElement === document.body;
    if (isLost) document.querySelectorAll(".tile [name=like]")[before]?.focus({ preventScroll: true });
  };
  document.addEventListener("htmx:afterSettle", carryOn, { once: true });
});

const openPopup = () => document.querySelector("details[name=popup][open]");

document.addEventListener("click", ({ target }) => {
  if (openPopup() && !openPopup().contains(target)) openPopup().open = false;
});

document.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape" || !openPopup()) return;
  openPopup().querySelector("summary").focus();
  openPopup().open = false;
});
