// Colour each word by its bits.
import { afterPause, box, byId, element, lastOf, oneAtATime } from "./common.js";
import { ask } from "./server.js";

const SCORED = 20000; // code points, at the end of the text
const DARKEST_BITS = 24;
const PATIENCE_MS = 60000;

// An older model has several rows for one emoji.
function wholeRows(rows, text) {
  const starts = new Set();
  let at = 0;
  for (const { segment } of new Intl.Segmenter().segment(text)) {
    starts.add(at);
    at += Array.from(segment).length;
  }
  const whole = [];
  for (const row of rows) {
    const last = whole.at(-1);
    if (!last || starts.has(row.start) || last.end < row.start) whole.push(row);
    else Object.assign(last, { word: last.word + row.word, bits: last.bits + row.bits, end: row.end });
  }
  return whole;
}

export const colour = oneAtATime(async () => {
  byId("view").hidden = !byId("colour").checked;
  if (byId("view").hidden) return;
  const last = lastOf(box.value, SCORED);
  byId("cut").hidden = last.length === box.value.length;
  byId("cut").textContent = `Only the last ${SCORED.toLocaleString("en")} characters are shown.`;
  const text = last.toWellFormed().normalize("NFC");
  const characters = Array.from(text);
  const lines = [element("p", "")]; // each has its own direction
  let end = 0;
  for (const row of wholeRows(await ask("POST", "score", { text }, PATIENCE_MS), text)) {
    const word = element("span", row.word, "word");
    word.dataset.bits = row.bits.toFixed(0);
    word.style.setProperty("--surprise", Math.min(row.bits / DARKEST_BITS, 1).toFixed(2));
    if (row.word === "\n") lines.push(element("p", ""));
    else if (row.word.trim()) lines.at(-1).append(characters.slice(end, row.start).join(""), word);
    end = row.end;
  }
  for (const line of lines) line.dir = "auto";
  byId("surprisal").replaceChildren(...lines);
});

box.addEventListener("input", afterPause(colour));
byId("colour").addEventListener("change", colour);
