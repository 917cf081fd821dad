"use strict";

const CONTEXT = 4000; // code points before the cursor that go with each key
const SCORED = 20000; // code points, at the end of the text, in the surprisal view
const DARKEST_BITS = 24;
const PAUSE_MS = 400; // before speaking or scoring, so that neither happens on every key
const UNSPACED = /[\p{Ideographic}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}]/u;
const CLOSING = /[.,;:!?)\]،؟।]$/;

const byId = (id) => document.getElementById(id);
const box = byId("text");
const lastOf = (text, count) => Array.from(text.slice(-2 * count - 1)).slice(-count).join("");
const beforeCursor = () => box.value.slice(0, box.selectionStart);

let offer = null; // the words on show, the text that they are for, and that text without the word so far
let dismissedAt = null; // the text at which Escape put them away
let addedSpaceAt = null; // the text after the last taken word and its space
let isComposing = false;
let keysSaved = 0;

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

async function post(path, body) {
  const request = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, request).catch(() => {
    throw new Error("The server does not answer. Your text is still here.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  byId("problem").textContent = "";
  return [answer, response.headers];
}

// One request at a time: calls that come meanwhile make one more run.
function oneAtATime(job) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await job().catch((error) => (byId("problem").textContent = error.message));
    }
    isRunning = false;
  };
}

function afterPause(job) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(job, PAUSE_MS);
  };
}

const speak = afterPause(() => {
  byId("spoken").textContent = offer ? `Suggestions: ${offer.suggestions.map(({ word }) => word).join(", ")}` : "";
});

function show(next) {
  offer = next;
  const buttons = (offer?.suggestions ?? []).map(({ word, source }, place) => {
    const button = element("button", "");
    button.append(element("bdi", word), " ", element("small", source, source));
    button.setAttribute("aria-keyshortcuts", `Control+${place + 1}`);
    button.addEventListener("mousedown", (event) => event.preventDefault()); // keeps a phone's keyboard up
    button.addEventListener("click", () => take(place));
    return button;
  });
  byId("suggestions").replaceChildren(...buttons);
  speak();
}

const suggest = oneAtATime(async () => {
  const text = beforeCursor();
  if (text === offer?.text || text === dismissedAt) return;
  dismissedAt = null;
  try {
    const [suggestions, headers] = await post("predict", { text: lastOf(text, CONTEXT).toWellFormed(), k: 3 });
    const replaced = Number(headers.get("Wholeword-Replaces"));
    const stem = replaced ? text.slice(0, -lastOf(text, replaced).length) : text;
    if (dismissedAt === null) show({ suggestions, text, stem });
  } catch (error) {
    show(null);
    throw error;
  }
});

// As typing does, so that undo works.
function replaceBeforeCursor(start, text) {
  box.setSelectionRange(start, box.selectionEnd);
  document.execCommand("insertText", false, text);
}

function take(place) {
  if (isComposing) box.blur(); // which makes the input method hand over its text
  box.focus();
  const word = offer?.suggestions[place]?.word;
  const text = beforeCursor();
  // A word on show may be a key or two behind. It still holds if those keys spelled it further.
  if (!word || !(text === offer.text || (text.startsWith(offer.text) && (offer.stem + word).startsWith(text)))) return;
  const isSpaced = !UNSPACED.test(word);
  const before = isSpaced && CLOSING.test(offer.stem) && !/^\d/.test(word) ? " " : "";
  const after = isSpaced && !/^[\s.,;:!?)]/.test(box.value.slice(box.selectionEnd)) ? " " : "";
  replaceBeforeCursor(offer.stem.length, before + word + after);
  addedSpaceAt = after ? beforeCursor() : null;
  count(Array.from(beforeCursor()).length - Array.from(text).length - 1);
}

function count(keys) {
  keysSaved += keys;
  byId("saved").textContent = keysSaved;
}

const colour = oneAtATime(async () => {
  byId("view").hidden = !byId("colour").checked;
  if (byId("view").hidden) return;
  const text = lastOf(box.value, SCORED).toWellFormed().normalize("NFC");
  const [rows] = await post("score", { text });
  const characters = Array.from(text);
  const view = document.createDocumentFragment();
  let end = 0;
  for (const row of rows.filter(({ word }) => word.trim())) {
    const word = element("span", row.word, "word");
    word.append(element("small", row.bits.toFixed(0), "bits"));
    word.style.setProperty("--surprise", Math.min(row.bits / DARKEST_BITS, 1).toFixed(2));
    view.append(characters.slice(end, row.start).join(""), word);
    end = row.end;
  }
  byId("surprisal").replaceChildren(view);
});

box.addEventListener("keydown", (event) => {
  if (event.isComposing || event.keyCode === 229 || event.altKey || event.metaKey || event.shiftKey) return;
  const place = event.ctrlKey ? ["Digit1", "Digit2", "Digit3"].indexOf(event.code) : event.key === "Tab" ? 0 : -1;
  if (offer?.suggestions[place]) {
    event.preventDefault();
    take(place);
  } else if (event.key === "Escape") {
    dismissedAt = beforeCursor();
    show(null);
  }
});

// Punctuation after a taken word takes the place of its space.
box.addEventListener("beforeinput", (event) => {
  if (event.inputType === "insertText" && event.data?.length === 1 && CLOSING.test(event.data)) {
    if (beforeCursor() !== addedSpaceAt) return;
    event.preventDefault();
    addedSpaceAt = null;
    replaceBeforeCursor(box.selectionStart - 1, event.data);
    count(-1);
  }
});

box.addEventListener("compositionstart", () => (isComposing = true));
box.addEventListener("compositionend", () => (isComposing = false));
box.addEventListener("input", suggest);
box.addEventListener("input", afterPause(colour));
document.addEventListener("selectionchange", suggest);
byId("colour").addEventListener("change", colour);
suggest();
colour();
