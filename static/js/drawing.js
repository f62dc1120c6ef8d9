// Dragging: to paint the canvas's cells, and to draw a box on a picture.

const SIDES = ["left", "top", "right", "bottom"];

/** Calls `draw` with the pointer's place in `area`, from 0 to 1, now and until it is lifted. */
function follow(area, event, draw) {
  const report = ({ clientX, clientY }) => {
    const { left, top, width, height } = area.getBoundingClientRect();
    draw(...[(clientX - left) / width, (clientY - top) / height].map((share) => Math.min(Math.max(share, 0), 0.9999)));
  };
  area.setPointerCapture(event.pointerId);
  area.addEventListener("pointermove", report);
  area.addEventListener("lostpointercapture", () => area.removeEventListener("pointermove", report), { once: true });
  report(event);
}

function shadeOutsideBox() {
  const fields = document.getElementById("crop")?.elements;
  if (!fields) return;
  const [left, top, right, bottom] = SIDES.map((side) => fields[side].valueAsNumber || 0);
  document.querySelector(".cropper path").setAttribute("d", `M0 0H100V100H0zM${left} ${top}H${right}V${bottom}H${left}z`);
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
  const cropper = event.target.closest(".cropper");
  let start;
  if (cropper) {
    follow(cropper, event, (x, y) => {
      start ??= [x, y];
      const near = [Math.min(x, start[0]), Math.min(y, start[1])].map((share) => Math.floor(100 * share));
      const far = [Math.max(x, start[0]), Math.max(y, start[1])].map((share) => Math.floor(100 * share) + 1);
      [...near, ...far].forEach((value, at) => (document.getElementById("crop").elements[SIDES[at]].value = value));
      shadeOutsideBox();
    });
  }
});

document.addEventListener("input", shadeOutsideBox);
addEventListener("pageshow", shadeOutsideBox);
