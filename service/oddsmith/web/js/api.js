// The public API. A request is {route, params}, as in a batch; routes are relative to this page.

const POST_ONLY = new Set(["/v1/game", "/v1/batch"]);

/** A question that was not answered; `problem` is the API's problem document, or one like it. */
export class Refusal extends Error {
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
  }
}

/** A request, without the parameters that were left blank. */
export function request(route, params) {
  const given = Object.entries(params).filter(([, value]) => value != null && value !== "");
  return { route, params: Object.fromEntries(given) };
}

export function batch(requests) {
  return { route: "/v1/batch", params: { requests } };
}

/** The answers to several requests. Throws the first refusal. */
export async function askAll(requests, signal) {
  const { results } = await post(batch(requests), signal);
  const refused = results.find((result) => result.status !== 200);
  if (refused) throw new Refusal(refused.body);
  return results.map((result) => result.body);
}

/** A batch of one: half-typed input is refused all the time, and browsers log each status 422 as an error. */
export async function ask(one, signal) {
  return (await askAll([one], signal))[0];
}

/** What the promise gives, or the Refusal that it ends in. */
export function orRefusal(promise) {
  return promise.catch((failure) => {
    if (failure instanceof Refusal) return failure;
    throw failure;
  });
}

export function curlLine({ route, params }) {
  const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  if (POST_ONLY.has(route)) return `curl ${quote(urlOf(route))} -d ${quote(JSON.stringify(params))}`;
  const readable = (value) =>
    encodeURIComponent(String(value).toWellFormed()).replace(/%2C|%2F|%3[ACDE]/g, decodeURIComponent);
  const query = Object.entries(params).map(([name, value]) => `${name}=${readable(value)}`);
  return `curl ${quote(`${urlOf(route)}?${query.join("&")}`)}`;
}

function urlOf(route) {
  return new URL(`.${route}`, document.baseURI).href;
}

async function post({ route, params }, signal) {
  let response, body;
  try {
    const headers = { "Content-Type": "application/json" };
    response = await fetch(urlOf(route), { method: "POST", headers, body: JSON.stringify(params), signal });
    body = await response.json();
  } catch {
    signal?.throwIfAborted();
    throw new Refusal({ detail: "The server did not answer. Check your connection, and try again." });
  }
  if (!response.ok) throw new Refusal({ detail: `The server sent status ${response.status}.`, ...body });
  return body;
}
