// Talks to the server, with the token from the page's own address.

const token = new URLSearchParams(location.search).get("token");

export const pictureAddress = (path) => `/api/${path}?${new URLSearchParams({ token })}`;

/** A GET, or with a body a POST. A refusal is thrown as an Error that has the server's message and status. */
export async function ask(path, body, options = {}) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const post = body && { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) };
  const response = await fetch(`/api/${path}`, { headers, ...post, ...options }).catch(() => {
    throw new Error("samehand review does not answer. Is it still running?");
  });
  if (response.ok) return response.json();
  const isJson = response.headers.get("Content-Type") === "application/json";
  const detail = isJson ? (await response.json()).detail : await response.text();
  const message = Array.isArray(detail) ? detail.map((problem) => problem.msg).join("; ") : detail;
  throw Object.assign(new Error(message), { status: response.status });
}

/** Runs one job at a time and drops those asked for meanwhile: a key pressed then was meant for the old screen. */
export function oneAtATime() {
  let busy = false;
  return async (job) => {
    if (busy) return;
    busy = true;
    await job().finally(() => (busy = false));
  };
}
