// The message as a whole: keep its draft, speak it, copy it, and learn it when it is finished.
import { box, byId, report } from "./common.js";
import "./profile.js";
import { abilities, ask, change } from "./server.js";
import { refresh } from "./suggestions.js";
import { colour } from "./surprisal.js";

const learning = byId("learning");
const localVoices = () => (window.speechSynthesis?.getVoices() ?? []).filter((voice) => voice.localService);
const notify = (text) => (byId("notice").textContent = text);

let isPrivate = false; // learning was off for some of this message

// The draft lasts as long as the tab.
function keepDraft() {
  isPrivate = Boolean(box.value) && (isPrivate || !learning.checked);
  sessionStorage.draft = isPrivate ? "" : box.value;
  if (!box.value) sessionStorage.learned = "";
}

// What was learned when the message was spoken is not learned again when it is copied or ended.
async function learn() {
  const [text, learned] = [box.value, sessionStorage.learned ?? ""];
  const rest = text.startsWith(learned) ? text.slice(learned.length) : text;
  if (!abilities.profiles || isPrivate || !rest.trim()) return;
  sessionStorage.learned = text;
  await change("learn", { text: rest }).catch((error) => {
    sessionStorage.learned = learned;
    throw error;
  });
  refresh();
}

async function finish() {
  const text = box.value;
  await learn();
  if (box.value !== text) return;
  box.select();
  box.focus();
  document.execCommand("delete"); // which can be undone
}

function listVoices() {
  const voices = localVoices();
  const usual = voices.find(({ name }) => name === localStorage.voice) ?? voices.find(({ lang }) => lang.startsWith(abilities.language));
  byId("voice").replaceChildren(...voices.map(({ name }) => new Option(name, name, false, name === usual?.name)));
  byId("voice").hidden = byId("speak").disabled = !voices.length;
  byId("speak").title = voices.length ? "" : "This browser has no voice of its own.";
}

async function speak() {
  const voice = localVoices().find(({ name }) => name === byId("voice").value);
  speechSynthesis.cancel();
  speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(box.value), { voice, lang: voice.lang }));
  await learn();
}

async function copy() {
  if (navigator.clipboard) await navigator.clipboard.writeText(box.value);
  else box.select(), document.execCommand("copy"); // a page from another machine has no clipboard
  notify("Copied.");
  await learn();
}

for (const [id, action] of Object.entries({ speak, copy, done: finish })) {
  byId(id).addEventListener("click", () => action().catch(report).finally(() => box.focus()));
}
box.addEventListener("keydown", (event) => event.key === "Enter" && event.ctrlKey && finish().catch(report));
box.addEventListener("input", keepDraft);
box.addEventListener("input", () => notify(""));
learning.addEventListener("change", () => ((localStorage.isPaused = learning.checked ? "" : "yes"), keepDraft()));
byId("voice").addEventListener("change", () => (localStorage.voice = byId("voice").value));
window.speechSynthesis?.addEventListener("voiceschanged", listVoices);

box.value = sessionStorage.draft ?? "";
learning.checked = !localStorage.isPaused;
Object.assign(abilities, await ask("GET", "abilities").catch(report));
byId("personal").hidden = !abilities.profiles;
learning.checked ||= !abilities.profiles;
listVoices();
refresh();
colour();
