// Fetch the results, signed in where the site asks for it: OAuth's code flow with PKCE, against Cognito.
// A deployment replaces sign-in.json. Tokens are kept for this tab alone, and sent only to data/.

/** @typedef {{ address: string, client_id: string }} SignIn */
/** @typedef {{ id: string, refresh: string | undefined, renewAt: number }} Tokens */
/** @typedef {{ state: string, verifier: string, view: string }} Attempt */

const TOKENS = "lakepact.tokens";
const ATTEMPT = "lakepact.attempt";
const RENEW_EARLY_SECONDS = 60;
const HOME = new URL(".", location.href).href;

/** @type {Promise<SignIn | null> | undefined} */
let settings;
/** @type {Promise<Tokens> | undefined} */
let obtaining;
/** @type {Error | undefined} Kept until a reload, because retrying the sign-in would loop for ever. */
let refusal;

/**
 * Redirects to the sign-in page if needed. The promise then never settles.
 * @param {string} path Under data/.
 * @returns {Promise<Response>}
 */
export async function fetchData(path) {
  const signIn = await signInSettings();
  if (!signIn) return fetch(`data/${path}`, { cache: "no-cache" });
  /** @param {Tokens} tokens */
  const ask = (tokens) =>
    fetch(`data/${path}`, { cache: "no-store", headers: { Authorization: `Bearer ${tokens.id}` } });
  const tokens = await currentTokens(signIn);
  const reply = await ask(tokens);
  // The server's clock decides when a token has expired.
  return reply.status === 401 ? ask(await currentTokens(signIn, tokens)) : reply;
}

/** The person's address, or null if the site has no sign-in. */
export async function signedInAs() {
  const signIn = await signInSettings();
  if (!signIn) return null;
  const payload = (await currentTokens(signIn)).id.split(".")[1] ?? "";
  const bytes = Uint8Array.from(atob(payload.replaceAll("-", "+").replaceAll("_", "/")), (char) => char.charCodeAt(0));
  const claims = JSON.parse(new TextDecoder().decode(bytes));
  return String(claims.email ?? claims["cognito:username"]);
}

export async function signOut() {
  const signIn = await signInSettings();
  if (!signIn) return;
  /** @type {Tokens | null} */
  const tokens = take(TOKENS);
  obtaining = new Promise(() => {}); // so that no refresh of the page signs in again meanwhile
  document.querySelector("main")?.replaceChildren();
  // Back may restore this page from the browser's memory, with all that it had fetched.
  addEventListener("pageshow", () => location.reload());
  if (tokens?.refresh) await post(signIn, "revoke", { token: tokens.refresh }).catch(() => null);
  location.assign(`${signIn.address}/logout?${new URLSearchParams({ client_id: signIn.client_id, logout_uri: HOME })}`);
}

function signInSettings() {
  settings ??= fetch("sign-in.json", { cache: "no-cache" })
    .then((reply) => (reply.ok ? reply.json() : Promise.reject(new Error(`sign-in.json answered ${reply.status}`))))
    .catch((error) => {
      settings = undefined;
      throw error;
    });
  return settings;
}

/**
 * @param {SignIn} signIn
 * @param {Tokens} [rejected] Tokens that the server has just refused.
 */
async function currentTokens(signIn, rejected) {
  if (refusal) throw refusal;
  /** @type {Tokens | null} */
  const stored = JSON.parse(sessionStorage.getItem(TOKENS) ?? "null");
  if (stored && stored.id !== rejected?.id && Date.now() < stored.renewAt) return stored;
  obtaining ??= obtain(signIn, stored).finally(() => {
    obtaining = undefined;
  });
  return obtaining;
}

/**
 * @param {SignIn} signIn
 * @param {Tokens | null} stored
 */
async function obtain(signIn, stored) {
  if (answer) {
    return finish(signIn, answer).catch((error) => {
      refusal = new Error(`Signing in failed: ${error.message}. Reload the page to try again`);
      throw refusal;
    });
  }
  const renewed =
    stored?.refresh && (await exchange(signIn, { grant_type: "refresh_token", refresh_token: stored.refresh }));
  return renewed || leaveToSignIn(signIn);
}

/**
 * @param {SignIn} signIn
 * @returns {Promise<never>}
 */
async function leaveToSignIn(signIn) {
  const random = () => base64url(crypto.getRandomValues(new Uint8Array(32)));
  /** @type {Attempt} */
  const attempt = { state: random(), verifier: random(), view: location.hash };
  sessionStorage.removeItem(TOKENS);
  sessionStorage.setItem(ATTEMPT, JSON.stringify(attempt));
  const challenge = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(attempt.verifier));
  const query = new URLSearchParams({
    response_type: "code",
    client_id: signIn.client_id,
    redirect_uri: HOME,
    scope: "openid email profile",
    state: attempt.state,
    code_challenge_method: "S256",
    code_challenge: base64url(new Uint8Array(challenge)),
  });
  location.replace(`${signIn.address}/oauth2/authorize?${query}`);
  return new Promise(() => {});
}

/** The sign-in page's reply, if the address holds one. Restores the address that the user first asked for. */
function takeAnswer() {
  const query = new URLSearchParams(location.search);
  if (!query.has("code") && !query.has("error")) return null;
  /** @type {Attempt | null} */
  const attempt = take(ATTEMPT);
  history.replaceState(null, "", HOME + (attempt?.view ?? ""));
  // With no attempt, it came from a bookmark or from someone else's link, and a sign-in of our own follows.
  return attempt && { query, attempt };
}

/**
 * @param {SignIn} signIn
 * @param {{ query: URLSearchParams, attempt: Attempt }} answered
 */
async function finish(signIn, { query, attempt }) {
  answer = null;
  if (query.get("state") !== attempt.state) throw new Error("the answer is not to this tab's request");
  const code = query.get("code");
  if (!code) throw new Error(query.get("error_description") ?? query.get("error") ?? "");
  const grant = { grant_type: "authorization_code", code, redirect_uri: HOME, code_verifier: attempt.verifier };
  const tokens = await exchange(signIn, grant);
  if (!tokens) throw new Error("the code was not accepted");
  return tokens;
}

/**
 * Null if the grant is refused.
 * @param {SignIn} signIn
 * @param {Record<string, string>} grant
 */
async function exchange(signIn, grant) {
  const reply = await post(signIn, "token", grant);
  if (reply.status === 400) return null;
  if (!reply.ok) throw new Error(`the sign-in service answered ${reply.status}`);
  const given = await reply.json();
  /** @type {Tokens} */
  const tokens = {
    id: given.id_token, // not the access token, which lacks the groups from a company's provider
    refresh: given.refresh_token ?? grant.refresh_token,
    renewAt: Date.now() + (given.expires_in - RENEW_EARLY_SECONDS) * 1000,
  };
  sessionStorage.setItem(TOKENS, JSON.stringify(tokens));
  return tokens;
}

/**
 * @param {SignIn} signIn
 * @param {string} endpoint
 * @param {Record<string, string>} fields
 */
function post(signIn, endpoint, fields) {
  const body = new URLSearchParams({ client_id: signIn.client_id, ...fields });
  return fetch(`${signIn.address}/oauth2/${endpoint}`, { method: "POST", body });
}

/** @param {string} key */
function take(key) {
  const stored = sessionStorage.getItem(key);
  sessionStorage.removeItem(key);
  return JSON.parse(stored ?? "null");
}

/** @param {Uint8Array} bytes */
function base64url(bytes) {
  return btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
}

// On import, so that the page routes by the address that was asked for.
let answer = takeAnswer();
