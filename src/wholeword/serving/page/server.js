// Requests, and this browser's token.
import { byId } from "./common.js";

const PATIENCE_MS = 5000;

export const abilities = { profiles: false, language: "" };
export const hasToken = () => abilities.profiles && "token" in localStorage;

export async function ask(method, path, body, patience = PATIENCE_MS) {
  const headers = { "Content-Type": "application/json" };
  if (hasToken()) headers.Authorization = `Bearer ${localStorage.token}`;
  const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
  const request = { method, headers, body: JSON.stringify(body, wellFormed), signal: AbortSignal.timeout(patience) };
  let response, answer;
  try {
    response = await fetch(path, request);
    answer = await response.json();
  } catch {
    throw new Error("The server does not answer. Your text is still here.");
  }
  if (response.status === 401 && headers.Authorization) {
    delete localStorage.token; // its profile was erased
    return ask(method, path, body, patience);
  }
  if (!response.ok) throw Object.assign(new Error(answer.detail), { status: response.status });
  byId("problem").textContent = "";
  return answer;
}

// A profile is made only when there is something to keep in it.
export async function change(path, body) {
  for (const isLastTry of [false, true]) {
    if (!hasToken()) localStorage.token = (await ask("POST", "profiles", {})).token;
    try {
      return await ask("POST", path, body, 4 * PATIENCE_MS);
    } catch (error) {
      if (error.status !== 401 || isLastTry) throw error;
    }
  }
}
