// A real OpenID Connect provider on loopback. Whoever types a name is signed in under it.
// Its one argument is JSON: the port, the signing keys and the redirect addresses.

import { createServer } from "node:http";
import Provider from "oidc-provider";

const { port, keys, redirectUris, secret } = JSON.parse(process.argv[2]);
const client = { redirect_uris: redirectUris, token_endpoint_auth_method: "none" };
const confidential = secret && {
  client_secret: secret,
  token_endpoint_auth_method: "client_secret_basic",
};

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [
    { ...client, ...confidential, client_id: "riverlog" },
    { ...client, client_id: "another" },
  ],
  jwks: { keys },
  cookies: { keys: ["only for tests"] },
  claims: { profile: ["preferred_username"] },
  conformIdTokenClaims: false,
  features: { devInteractions: { enabled: false } },
  findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, preferred_username: sub }) }),
});
const answer = provider.callback();

async function interact(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const accountId = new URL(request.url, provider.issuer).searchParams.get("login");
  if (!accountId) {
    response.setHeader("content-type", "text/html; charset=utf-8");
    return response.end('<form><label>Login <input name="login"></label><button>Go on</button>');
  }
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}

createServer((request, response) =>
  (request.url.startsWith("/interaction/") ? interact : answer)(request, response),
).listen(port, "127.0.0.1", () => console.log("listening"));
