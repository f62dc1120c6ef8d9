// A file dropped or pasted anywhere goes to the page's file field.

const field = () => document.querySelector("input[data-drop]");
const carriesFile = (transfer) => field() && transfer.types.includes("Files");

function take(event, transfer) {
  document.body.classList.remove("dragging");
  if (!carriesFile(transfer) || !transfer.files.length) return;
  event.preventDefault();
  const first = new DataTransfer();
  first.items.add(transfer.files[0]);
  field().files = first.files;
  field().dispatchEvent(new Event("change", { bubbles: true }));
}

document.addEventListener("dragover", (event) => {
  if (!carriesFile(event.dataTransfer)) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
document.addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dragging"));
document.addEventListener("drop", (event) => take(event, event.dataTransfer));
document.addEventListener("paste", (event) => take(event, event.clipboardData));
