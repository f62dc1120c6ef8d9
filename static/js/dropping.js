// A file dropped or pasted anywhere goes to the page's file field.

const field = () => document.querySelector("input[data-drop]");

function take(event, transfer) {
  document.body.classList.remove("dragging");
  if (!field() || !transfer.files.length) return;
  event.preventDefault();
  const taken = new DataTransfer();
  [...transfer.files].slice(0, field().multiple ? Infinity : 1).forEach((file) => taken.items.add(file));
  field().files = taken.files;
  field().dispatchEvent(new Event("change", { bubbles: true }));
}

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files") || !document.querySelector(".drop")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => take(event, event.dataTransfer));
document.addEventListener("paste", (event) => take(event, event.clipboardData));
