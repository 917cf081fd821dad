// See what the server has learned, and forget it.
import { afterPause, byId, element, oneAtATime, report } from "./common.js";
import { ask, change, hasToken } from "./server.js";
import { refresh } from "./suggestions.js";

const MOST_SHOWN = 50;
const KINDS = [
  ["sentences", "Sentences", "Forget", (text) => change("forget", { sentences: [text] })],
  ["words", "Words (forgetting one forgets its sentences)", "Forget", (text) => change("forget", { words: [text] })],
  ["blocked", "Never suggested", "Allow", (text) => change("unblock", { words: [text] })],
];

function row(text, verb, action) {
  const item = element("li", "");
  const button = element("button", verb);
  button.ariaLabel = `${verb} ${text}`;
  button.addEventListener("click", () => action(text).then(refresh, report));
  item.append(element("bdi", text), button);
  return item;
}

const list = oneAtATime(async () => {
  if (!byId("stored").open) return;
  const stored = hasToken() ? await ask("GET", "profile") : {};
  const wanted = byId("search").value.toLowerCase();
  const parts = KINDS.flatMap(([kind, title, verb, action]) => {
    const all = Array.isArray(stored[kind]) ? stored[kind] : Object.keys(stored[kind] ?? {});
    const found = all.filter((text) => text.toLowerCase().includes(wanted));
    if (!found.length) return [];
    const items = element("ul", "");
    items.append(...found.slice(0, MOST_SHOWN).map((text) => row(text, verb, action)));
    const more = found.length > MOST_SHOWN ? `: ${MOST_SHOWN} of ${found.length}; search for the others` : "";
    return [element("h2", title + more), items];
  });
  byId("entries").replaceChildren(...(parts.length ? parts : [element("p", "Nothing.")]));
});

byId("erase").addEventListener("click", async () => {
  if (!hasToken() || !confirm("Erase all that it has learned from you?")) return;
  await ask("DELETE", "profile").then(() => delete localStorage.token, report);
  refresh();
});
byId("stored").addEventListener("toggle", list);
byId("search").addEventListener("input", afterPause(list));
document.addEventListener("profilechange", list);
