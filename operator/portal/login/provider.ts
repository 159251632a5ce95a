import { LRUCache } from "lru-cache";
import * as oidc from "openid-client";
import type { LoginSettings } from "../../api/install/portal";
import { messageOf } from "../../kube/api-error";
import type { User } from "../data/access";
import { Refusal } from "../http/refusal";
import { userFromClaims } from "./claims";

const DISCOVERY_KEPT_MS = 3_600_000;
const TIMEOUT_SECONDS = 10;

/** What the browser keeps while its user is at the provider. */
export interface Challenge {
  readonly state: string;
  readonly nonce: string;
  readonly verifier: string;
}

/** The authorization code flow with PKCE. The provider is contacted only for a login, so sessions outlast its outage. */
export class Provider {
  private readonly discovery: LRUCache<string, oidc.Configuration>;

  constructor(
    private readonly settings: LoginSettings,
    clientSecret: string | undefined,
    private readonly redirectUri: string,
  ) {
    const method = clientSecret ? oidc.ClientSecretBasic(clientSecret) : oidc.None();
    this.discovery = new LRUCache({
      max: 1,
      ttl: DISCOVERY_KEPT_MS,
      fetchMethod: (issuer) =>
        oidc.discovery(new URL(issuer), settings.clientId, undefined, method, { timeout: TIMEOUT_SECONDS }),
    });
  }

  /** With `mustSignIn`, the provider is asked not to reuse its own session, which outlives a logout from the portal. */
  async begin({ mustSignIn }: { mustSignIn: boolean }): Promise<{ url: URL; challenge: Challenge }> {
    const state = oidc.randomState();
    const nonce = oidc.randomNonce();
    const verifier = oidc.randomPKCECodeVerifier();
    const url = oidc.buildAuthorizationUrl(await this.configuration(), {
      ...{ state, nonce },
      ...(mustSignIn && { prompt: "login" }),
      redirect_uri: this.redirectUri,
      scope: [...new Set(["openid", ...this.settings.scopes])].join(" "),
      code_challenge: await oidc.calculatePKCECodeChallenge(verifier),
      code_challenge_method: "S256",
    });
    return { url, challenge: { state, nonce, verifier } };
  }

  /** Redeems the code in the callback's query. The tokens are dropped as soon as the claims have been read. */
  async finish(search: string, { state, nonce, verifier }: Challenge): Promise<User> {
    const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
    const tokens = await oidc
      .authorizationCodeGrant(await this.configuration(), new URL(this.redirectUri + search), checks)
      .catch((error: Error & { error?: string }) => {
        throw new Refusal(
          403,
          "Login failed",
          `The provider did not confirm the login: ${error.error ?? error.message}.`,
        );
      });
    return userFromClaims(tokens.claims()!, this.settings);
  }

  private configuration(): Promise<oidc.Configuration> {
    const { issuer } = this.settings;
    return this.discovery.forceFetch(issuer).catch((error: Error) => {
      const reason = error.cause instanceof Error ? error.cause : error;
      throw new Refusal(502, "The login provider does not answer", `${issuer}: ${messageOf(reason)}`);
    });
  }
}
