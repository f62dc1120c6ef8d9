// Dragging, and painting the canvas's cells by it.

/** Calls `draw` with the pointer's place in `area`, from 0 to 1, now and until it is lifted. */
export function follow(area, event, draw) {
  const report = ({ clientX, clientY }) => {
    const { left, top, width, height } = area.getBoundingClientRect();
    draw(...[(clientX - left) / width, (clientY - top) / height].map((share) => Math.min(Math.max(share, 0), 0.9999)));
  };
  area.setPointerCapture(event.pointerId);
  area.addEventListener("pointermove", report);
  area.addEventListener("lostpointercapture", () => area.removeEventListener("pointermove", report), { once: true });
  report(event);
}

const swatchOf = (field) => field.parentElement.querySelector("rect");
const brushes = () => [...document.querySelectorAll("[name=brush]")];
const ownBrush = () => document.querySelector("[name=brush][value^='#']");

function paint(cell, colour) {
  if (![...cell.options].some((option) => option.value === colour)) cell.add(new Option(colour));
  cell.value = colour;
  const brush = brushes().find((each) => each.value === colour);
  swatchOf(cell).setAttribute("fill", (brush ? swatchOf(brush)?.getAttribute("fill") : colour) ?? "none");
}

document.addEventListener("input", ({ target }) => {
  if (target.name === "cell") paint(target, target.value === "own" ? ownBrush().value : target.value);
  if (target.name === "own-paint") document.querySelector("[name=paint][value=own]").checked = true;
  if (target.name === "own-cell") {
    Object.assign(ownBrush(), { value: target.value, checked: true });
    swatchOf(ownBrush()).setAttribute("fill", target.value);
  }
});

document.addEventListener("pointerdown", (event) => {
  const canvas = event.target.closest(".canvas");
  if (canvas) {
    const brush = document.querySelector("[name=brush]:checked").value;
    follow(canvas, event, (x, y) => paint(canvas.querySelectorAll("select")[3 * Math.floor(3 * y) + Math.floor(3 * x)], brush));
  }
});
