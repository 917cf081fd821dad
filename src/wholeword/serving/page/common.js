export const byId = (id) => document.getElementById(id);
export const box = byId("text");

export const length = (text) => Array.from(text).length;
export const lastOf = (text, count) => Array.from(text.slice(-2 * count - 1)).slice(-count).join("");

export function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

export function report(error) {
  byId("problem").textContent = error.message;
}

// One request at a time: calls that come meanwhile make one more run.
export function oneAtATime(job) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await job().catch(report);
    }
    isRunning = false;
  };
}

export function afterPause(job, milliseconds = 400) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(job, milliseconds);
  };
}
