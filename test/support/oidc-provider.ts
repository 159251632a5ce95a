import { generateKeyPairSync } from "node:crypto";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { issueCertificate } from "../../operator/kube/issue-certificate";
import { listen } from "../../operator/runtime/http-server";

/** The cluster's DNS gives the node's address for this name, so both pods and the browser reach this process. */
const HOST = "10-244-0-1.default.pod.cluster.local";
const FORM = '<form method="post"><input name="login" aria-label="Name"><button>Sign in</button></form>';

export const CLIENT = { clientId: "portal", clientSecret: "the portal's: secret" };

/** A real OpenID Connect provider that signs in anyone. `groups` gives each user's groups. */
export async function startProvider(redirectUri: string, groups: Record<string, string[]>) {
  // The package has no types of its own.
  const { default: Provider } = await import("oidc-provider" as string);
  const ca = await issueCertificate({ commonName: "provider-ca", lifetimeDays: 9 });
  const own = await issueCertificate({ commonName: "provider", dnsNames: [HOST], lifetimeDays: 9, issuer: ca });
  const server = await listen(createServer({ cert: own.certificate, key: own.privateKey }) as any, 0);
  const issuer = `https://${HOST}:${(server.address() as AddressInfo).port}`;
  const provider = new Provider(issuer, {
    clients: [{ client_id: CLIENT.clientId, client_secret: CLIENT.clientSecret, redirect_uris: [redirectUri] }],
    claims: { email: ["email", "email_verified"], profile: ["groups"] },
    conformIdTokenClaims: false,
    cookies: { keys: ["trial"] },
    features: { devInteractions: { enabled: false } },
    jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
    ttl: { AccessToken: 600, Grant: 3600, IdToken: 600, Interaction: 600, Session: 3600 },
    findAccount: (_: unknown, sub: string) => ({
      accountId: sub,
      claims: () => ({ sub, email: `${sub}@example.com`, email_verified: true, groups: groups[sub] }),
    }),
  });
  const answer = provider.callback();
  server.on("request", async (request: any, response: any) => {
    if (!request.url.startsWith("/interaction/")) return answer(request, response);
    if (request.method === "GET") return response.writeHead(200, { "content-type": "text/html" }).end(FORM);
    const accountId = new URLSearchParams(await text(request)).get("login");
    const grant = new provider.Grant({ accountId, clientId: CLIENT.clientId });
    grant.addOIDCScope("openid email profile");
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });
  return { issuer, certificateAuthority: ca.certificate, stop: () => server.close().closeAllConnections() };
}
