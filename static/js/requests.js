// The search page has one request at a time, made from what is on screen, and the newest wins.
// So answers cannot arrive out of order, and none is about a page that nobody saw.

let pending = null; // its XMLHttpRequest, and the element that asked, which Back and Forward lack
let submitter = null;

const onSearchPage = () => document.getElementById("tray") !== null;
const isMore = (element) => Boolean(element?.closest("#more"));

/** Whether it only asks how indexing stands, which is no part of the search. */
export const isPoll = ({ id }) => id === "status" || id === "closer-look";

/** Whether the results on screen are about to be replaced. */
export const isOutOfDate = () => pending !== null && !isMore(pending.element);

/** Whether the address is already another page's. */
export const isTravelling = () => pending !== null && !pending.element;

function begin(xhr, element) {
  pending = { xhr, element };
  xhr.addEventListener("readystatechange", () => xhr.readyState === xhr.DONE && pending?.xhr === xhr && (pending = null));
}

/** Asks again, so that the answer under way includes a change to the form. False if there is none. */
export function askAgain() {
  const element = pending?.element;
  if (element?.id === "lambda") htmx.trigger(element, "lookalike:slide");
  else if (!element?.matches("form")) return false;
  else if (submitter) submitter.click();
  else element.requestSubmit();
  return true;
}

document.addEventListener("submit", (event) => (submitter = event.submitter), { capture: true });

document.addEventListener("htmx:confirm", (event) => {
  if (!onSearchPage() || isPoll(event.target)) return;
  if (isTravelling() || (isOutOfDate() && isMore(event.target))) event.preventDefault();
  else pending?.xhr.abort();
});

document.addEventListener("htmx:beforeSend", ({ target, detail }) => {
  if (onSearchPage() && !isPoll(target)) begin(detail.xhr, target);
});

document.addEventListener("htmx:historyCacheMiss", ({ detail }) => {
  pending?.xhr.abort();
  begin(detail.xhr, null);
});
document.addEventListener("htmx:historyCacheMissLoadError", () => location.reload());

// The second half of a double click, or a key that is held, would act on whatever the first brought.
const sends = (element) => element.closest("button[form=ask], .dock .remove");
document.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !sends(event.target)) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
document.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && onSearchPage() && event.preventDefault(), { capture: true });
