// Sends files and whole folders in chunks. The server keeps what arrived, so nothing is sent twice.

const CHUNK_BYTES = 8_000_000;
const ANNOUNCED_AT_ONCE = 500;
const SIDE_BY_SIDE = 4;
const RETRY_SECONDS = 2;

const uploader = () => document.querySelector("form[data-uploader]");
const chosen = new Map(); // path -> File
let sending = false;

class Refusal extends Error {}

const size = (bytes) => (bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(2)} GB`);
const totalBytes = () => [...chosen.values()].reduce((sum, file) => sum + file.size, 0);

function say(text, failed = false) {
  const line = uploader().querySelector(".chosen");
  line.textContent = text;
  line.classList.toggle("error", failed);
}

const isSame = (one, other) => one.size === other.size && one.lastModified === other.lastModified;

/** Adds one folder, or some loose files. If any has the name of another file, they get a numbered folder. */
function add(pairs) {
  const top = pairs[0][0].includes("/") ? pairs[0][0].split("/")[0] : "";
  const isChosen = ([path, file]) => chosen.has(path) && isSame(file, chosen.get(path));
  const fresh = pairs.filter((pair) => !isChosen(pair));
  for (let number = 1; ; number++) {
    const renamed = (path) => (top ? `${top} (${number})${path.slice(top.length)}` : `Files (${number})/${path}`);
    const named = fresh.map(([path, file]) => [number === 1 ? path : renamed(path), file]);
    if (named.every((pair) => !chosen.has(pair[0]) || isChosen(pair))) {
      return named.forEach(([path, file]) => chosen.set(path, file));
    }
  }
}

/** `groups` has the paths and files of each folder, and of the loose files. */
function choose(groups) {
  if (sending) return;
  uploader().querySelector(":scope > .error")?.remove();
  groups.filter((pairs) => pairs.length).forEach(add);
  say(`${chosen.size.toLocaleString()} ${chosen.size === 1 ? "file" : "files"}, ${size(totalBytes())}`);
}

async function filesIn(entry, found) {
  if (entry.isFile) return found.push([entry.fullPath.slice(1), await new Promise(entry.file.bind(entry))]);
  const reader = entry.createReader();
  // A folder hands over its entries a hundred at a time.
  for (let entries; (entries = await new Promise(reader.readEntries.bind(reader))).length; ) {
    await Promise.all(entries.map((each) => filesIn(each, found)));
  }
}

/** Repeats a request for as long as the connection or the server is down. */
async function ask(address, method, body) {
  const headers = { "X-CSRFToken": uploader().elements.csrfmiddlewaretoken.value };
  for (;;) {
    const response = await fetch(address, { method, body, headers }).catch(() => null);
    if (response && response.status < 502) {
      const answer = await response.json().catch(() => null);
      if (response.ok && answer) return answer;
      throw new Refusal(answer?.detail ?? `The server refused the upload (${response.status}). Reload the page.`);
    }
    say("The connection is down. The upload will carry on when it is back.", true);
    await new Promise((resume) => setTimeout(resume, 1000 * RETRY_SECONDS));
  }
}

async function send(uploads) {
  const bar = Object.assign(uploader().querySelector("progress"), { hidden: false, max: totalBytes() || 1 });
  const began = performance.now();
  let [done, sent] = [0, 0];
  const advance = (bytes) => {
    bar.value = done += bytes;
    const seconds = ((performance.now() - began) / 1000 / sent) * (bar.max - done);
    const left = seconds < 90 ? `${Math.ceil(seconds)} s` : `${Math.round(seconds / 60)} min`;
    say(`${size(done)} of ${size(bar.max)}${sent ? `, about ${left} left` : ""}`);
  };

  const all = [...chosen];
  const queue = [];
  for (let start = 0; start < all.length; start += ANNOUNCED_AT_ONCE) {
    const batch = all.slice(start, start + ANNOUNCED_AT_ONCE);
    const files = batch.map(([path, file]) => ({ path, size: file.size, stamp: `${file.lastModified}` }));
    (await ask(uploads, "POST", JSON.stringify({ files }))).files.forEach((upload, at) => {
      const file = batch[at][1];
      advance(file.size - (upload ? upload.size - upload.received : 0));
      if (upload) queue.push({ ...upload, file });
    });
  }

  const remaining = queue.values();
  const sendRemaining = async () => {
    for (let { id, size, received, file } of remaining) {
      while (received < size) {
        // Read first, so that a file that has gone is an error and not a lost connection.
        const chunk = await file.slice(received, received + CHUNK_BYTES).arrayBuffer();
        const gained = (await ask(`${uploads}${id}/${received}`, "PUT", chunk)).received - received;
        received += gained;
        sent += gained;
        advance(gained);
      }
    }
  };
  await Promise.all(Array.from({ length: SIDE_BY_SIDE }, sendRemaining));
}

async function upload(form) {
  form.querySelectorAll(".choosers input").forEach((input) => (input.value = ""));
  if (form.dataset.uploader === "new") {
    const details = new FormData(form);
    details.set("first_file", chosen.keys().next().value);
    form.action = (await ask(form.action, "POST", details)).address;
    form.dataset.uploader = "";
    form.querySelector("details").remove();
    history.replaceState(null, "", form.action); // a reload finds the unfinished upload
  }
  await send(new URL("../uploads/", form.action));
  sending = false;
  form.submit();
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form !== uploader() || !chosen.size) return;
  event.preventDefault();
  const button = form.querySelector(".primary");
  sending = button.disabled = true;
  await upload(form).catch((error) => say(error instanceof Refusal ? error.message : `${error}`, true));
  sending = button.disabled = false;
});

document.addEventListener("change", ({ target }) => {
  if (!target.matches(".choosers input")) return;
  const pairs = [...target.files].map((file) => [file.webkitRelativePath || file.name, file]);
  choose([pairs]);
});

document.addEventListener("drop", async (event) => {
  if (!uploader()) return;
  event.preventDefault();
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  const take = async (item, entry = item.webkitGetAsEntry(), found = []) => {
    entry ? await filesIn(entry, found) : found.push([item.getAsFile().name, item.getAsFile()]);
    return found;
  };
  const groups = await Promise.all(items.map((item) => take(item)));
  const isFolder = (pairs) => pairs[0]?.[0].includes("/");
  choose([...groups.filter(isFolder), groups.filter((pairs) => !isFolder(pairs)).flat()]);
});

addEventListener("beforeunload", (event) => sending && event.preventDefault());
