// The three places: ask for them, show them, and take one.
import { afterPause, box, byId, element, lastOf, oneAtATime, report } from "./common.js";
import { apply } from "./editing.js";
import { abilities, ask, change, hasToken } from "./server.js";

const CONTEXT = 4000; // code points that go with each key, where the server reads them anew
const KEPT_CONTEXT = 50000; // and at most twice this, where it keeps what it has read
const PHRASE_PAUSE_MS = 120;

const beforeCursor = () => box.value.slice(0, box.selectionStart);
const afterCursor = () => box.value.slice(box.selectionEnd, box.selectionEnd + 100);

let offer = null; // the places on show, and the text around the cursor that they are for
let dismissedAt = null; // the text at which Escape put them away
let isComposing = false;

function request(text, after, k) {
  const start = Math.max(0, Math.floor(text.length / KEPT_CONTEXT) - 1) * KEPT_CONTEXT;
  return { text: hasToken() ? text.slice(start) : lastOf(text, CONTEXT), after, k };
}

const announce = afterPause(() => {
  byId("spoken").textContent = offer ? `Suggestions: ${offer.places.map(({ word }) => word).join(", ")}` : "";
});

function placeFor({ word, source }, number) {
  const place = element("div", "", "place");
  const button = element("button", "", "offer");
  button.append(element("bdi", word), " ", element("small", source, source));
  button.setAttribute("aria-keyshortcuts", `Control+Shift+${number + 1}`);
  button.addEventListener("click", (event) => event.detail < 2 && take(number));
  place.append(button);
  if (abilities.profiles) {
    const block = element("button", "×", "block");
    block.title = block.ariaLabel = `Never suggest ${word}`;
    block.addEventListener("click", (event) => event.detail < 2 && change("block", { words: [word] }).then(refresh, report));
    place.append(block);
  }
  place.addEventListener("mousedown", (event) => event.preventDefault()); // keeps a phone's keyboard up
  return place;
}

function show(next) {
  offer = next;
  byId("suggestions").replaceChildren(...(offer?.places ?? []).map(placeFor));
  announce();
}

// A phrase takes the last place.
const addPhrase = afterPause(
  oneAtATime(async () => {
    const asked = offer;
    if (!asked || isComposing) return;
    const [phrase] = await ask("POST", "phrases", request(asked.text, asked.after, 1));
    if (!phrase || offer !== asked) return;
    show({ ...asked, places: [...asked.places.slice(0, 2), { word: phrase.text, source: "phrase", edit: phrase.edit }] });
  }),
  PHRASE_PAUSE_MS,
);

const suggest = oneAtATime(async () => {
  const [text, after] = [beforeCursor(), afterCursor()];
  if ((text === offer?.text && after === offer.after) || text === dismissedAt) return;
  dismissedAt = null;
  try {
    const places = await ask("POST", "predict", request(text, after, 3));
    if (dismissedAt === null) show({ places, text, after });
    addPhrase();
  } catch (error) {
    show(null);
    throw error;
  }
});

export function refresh() {
  offer &&= { ...offer, text: null };
  document.dispatchEvent(new Event("profilechange"));
  return suggest();
}

function take(number) {
  if (isComposing) box.blur(); // which makes the input method hand over its text
  box.focus();
  const edit = offer?.places[number]?.edit;
  if (!edit || offer.text === null || !beforeCursor().startsWith(offer.text) || afterCursor() !== offer.after) return;
  // A word on show may be a key or two behind. It still holds if those keys spelled it further.
  const more = beforeCursor().slice(offer.text.length);
  const left = edit.left + more;
  if (!more || (edit.text.startsWith(left) && edit.text !== left)) apply({ ...edit, left });
}

box.addEventListener("keydown", (event) => {
  if (event.isComposing || event.keyCode === 229 || event.altKey || event.metaKey) return;
  const isTab = event.key === "Tab" && !event.ctrlKey && !event.shiftKey;
  const number = event.ctrlKey && event.shiftKey ? ["Digit1", "Digit2", "Digit3"].indexOf(event.code) : isTab ? 0 : -1;
  if (offer?.places[number]) {
    event.preventDefault();
    take(number);
  } else if (event.key === "Escape") {
    dismissedAt = beforeCursor();
    show(null);
  }
});

box.addEventListener("compositionstart", () => (isComposing = true));
box.addEventListener("compositionend", () => (isComposing = false));
box.addEventListener("input", suggest);
document.addEventListener("selectionchange", suggest);
