// Copy buttons. `data-copy` names an element, and `data-copy-answer` copies what a link or button would fetch.

/** The clipboard's own interface is open only to https and localhost. The older command works anywhere. */
async function copy(text, near) {
  if (await navigator.clipboard?.writeText(text).then(() => true, () => false)) return true;
  const field = Object.assign(document.createElement("textarea"), { value: text, readOnly: true, className: "unseen" });
  near.after(field); // in a dialog, nothing outside it can be selected
  field.select();
  const copied = document.execCommand("copy");
  field.remove();
  near.focus({ preventScroll: true });
  return copied;
}

function announce(text, near) {
  document.querySelector(".toast.done")?.remove();
  const toast = Object.assign(document.createElement("p"), { className: "note toast done", role: "status" });
  (near.closest("dialog") ?? document.querySelector("main")).append(toast);
  toast.textContent = text;
}

/** The request is sent while the click is being handled, because Safari lets nothing be copied later. */
function answerTo(control) {
  const request = new XMLHttpRequest();
  if (control.href) {
    request.open("GET", control.href, false);
    request.send();
    return request;
  }
  const fields = new URLSearchParams(new FormData(control.form, control));
  const address = control.getAttribute("formaction") ?? location.href;
  const posts = control.form.getAttribute("method") === "post"; // `form.method` may be a field of that name
  request.open(posts ? "POST" : "GET", posts ? address : `${address}?${fields}`, false);
  request.send(posts ? fields : null);
  return request;
}

document.addEventListener(
  "click",
  async (event) => {
    const control = event.target.closest("[data-copy-answer]");
    if (!control) return;
    event.preventDefault();
    event.stopPropagation();
    let answer;
    try {
      answer = answerTo(control);
    } catch {
      return announce("Lookalike is not answering, so nothing was copied.", control);
    }
    if (answer.status !== 200 || !answer.getResponseHeader("Content-Type").startsWith("text/plain")) {
      return announce("Nothing was copied. Check the form, or reload the page.", control);
    }
    const text = answer.responseText;
    if (!text) return announce("There is no picture whose path could be copied.", control);
    const count = text.split("\n").length;
    if (await copy(text, control)) announce(count === 1 ? "Copied the path." : `Copied ${count.toLocaleString("en")} paths.`, control);
    else location.assign(URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" })));
  },
  { capture: true },
);

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset.copy) return;
  const text = document.getElementById(target.dataset.copy);
  const copied = await copy(text.textContent, target);
  getSelection().selectAllChildren(text);
  target.textContent = copied ? "Copied" : "Selected";
});
