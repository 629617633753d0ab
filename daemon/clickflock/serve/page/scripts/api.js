// Requests to the daemon. In a report, their answers are in the document.

const GIVEN = JSON.parse(document.getElementById("given").textContent);
const IS_REPORT = "answers" in GIVEN;
const TOKEN_KEY = "clickflock-token";

class Refusal extends Error {
  constructor(status, detail) {
    super(Array.isArray(detail) ? detail.map((fault) => fault.msg).join("; ") : (detail ?? `HTTP ${status}`));
    this.status = status;
  }
}

/** Paths are relative, so the page also works under a proxy's prefix. */
async function ask(path, method = "GET", body = undefined) {
  if (IS_REPORT) return GIVEN.answers[path];
  const token = sessionStorage.getItem(TOKEN_KEY);
  const headers = { "Content-Type": "application/json" };
  // A header holds bytes, and the daemon compares them with the token's UTF-8.
  if (token) headers.Authorization = `Bearer ${String.fromCharCode(...new TextEncoder().encode(token))}`;
  const options = { method, headers, body: JSON.stringify(body), signal: AbortSignal.timeout(15000) };
  const response = await fetch(`v1/${path}`, options);
  if (response.ok) return response.json();
  throw new Refusal(response.status, (await response.json().catch(() => ({}))).detail);
}

function lacksToken() {
  return GIVEN.needs_token && !sessionStorage.getItem(TOKEN_KEY);
}

function setToken(token) {
  sessionStorage.setItem(TOKEN_KEY, token);
}
