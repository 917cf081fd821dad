// Make the edits that the server gives, and count the keys that they save.
import { box, byId, length } from "./common.js";

const STEPS_KEPT = 100;

let keysSaved = 0;
let joining = null; // the text after a taken word, and the characters that replace its space
const steps = []; // for undo and redo: the box and the count on either side of each edit

const snapshot = () => ({ value: box.value, cursor: box.selectionStart, keysSaved });

function count(keys) {
  keysSaved = keys;
  byId("saved").textContent = keys;
}

// As typing does, so that undo works.
function replace(start, end, text, gain) {
  const before = snapshot();
  box.setSelectionRange(0, 0); // which ends the undo step of the letters typed so far
  box.setSelectionRange(start, end);
  document.execCommand("insertText", false, text);
  count(keysSaved + gain);
  steps.push({ historyUndo: before, historyRedo: snapshot() });
  steps.splice(0, steps.length - STEPS_KEPT);
  if (box.selectionStart === box.value.length) box.scrollTop = box.scrollHeight;
}

export function apply({ left, right, text, joins }) {
  const gain = length(text) - length(left) - length(right) - 1;
  replace(box.selectionStart - left.length, box.selectionEnd + right.length, text, Math.max(gain, -1));
  joining = { ...snapshot(), joins };
}

box.addEventListener("beforeinput", (event) => {
  const typed = event.inputType === "insertLineBreak" ? "\n" : event.inputType === "insertText" && event.data;
  const isNext = joining?.value === box.value && joining.cursor === box.selectionStart;
  const joins = isNext && typed && length(typed) === 1 && joining.joins.includes(typed);
  joining = null;
  if (!joins) return;
  event.preventDefault();
  replace(box.selectionStart - 1, box.selectionEnd, typed, -1);
});

box.addEventListener("input", ({ inputType }) => {
  const state = steps.findLast((step) => step[inputType]?.value === box.value)?.[inputType];
  if (!state) return;
  box.setSelectionRange(state.cursor, state.cursor);
  count(state.keysSaved);
});
