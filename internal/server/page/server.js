// Calls the server, and tells its kinds of failure apart.

// Locked asks for a token, Replaced means that another model is served now, and Unreachable is worth another try.
// Any other error is the server's refusal of these settings.
export class Locked extends Error {}
export class Replaced extends Error {}
export class Unreachable extends Error {}

// call gives up after so many milliseconds.
export async function call(path, patience, body) {
  const token = sessionStorage.getItem("token");
  const headers = {"Content-Type": "application/json", ...token && {Authorization: `Bearer ${token}`}};
  const request = {method: body ? "POST" : "GET", headers, body: JSON.stringify(body)};
  let response, answer;
  try {
    response = await fetch(`explore/${path}`, {...request, signal: AbortSignal.timeout(patience)});
    answer = await response.json();
  } catch (cause) {
    throw new Unreachable("The server is not answering.", {cause});
  }
  if (response.ok) return answer;
  if (response.status === 401) throw new Locked(token ? "The server did not accept that token." : "");
  if (response.status === 409) throw new Replaced();
  if (response.status >= 500) throw new Unreachable("The server is too busy to answer.");
  throw new Error(`No prediction here: ${answer.error}.`);
}
