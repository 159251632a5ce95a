import { z } from "zod";
import { resourcesWithDefaults } from "../container-resources";
import { decimal, integer, matching, objectName, text, textList, textMap } from "../fields";
import type { Prefixed } from "../group-prefix";
import { ingressTlsSchema } from "../routing";
import { installName, type OperatorSettings } from "./settings";

export const PORTAL_PORT = 8080;
/** Where the serving port answers a load balancer's health check, on any host and whatever the portal's path is. */
export const PORTAL_HEALTH_PATH = "/readyz";
/** The last argument with which the operator's bundle runs as the portal. */
export const PORTAL_ARGUMENT = "portal";
export const PORTAL_SETTINGS_VARIABLE = "PORTAL_SETTINGS";
/** Where the Secret that `portal.login.secretName` names is mounted. */
export const LOGIN_SECRET_DIRECTORY = "/etc/spark-operator/login";

/** All of the portal's namespaced objects have this name. */
export const portalName = (install: Prefixed): string => `${installName(install)}-portal`;

const loginSchema = z.strictObject({
  issuer: matching(
    /^https:\/\/[^\s/?#]+(\/[^\s?#]*)?$/,
    "is not an issuer: write its https:// URL, with no query",
  ).describe("URL of the OpenID Connect provider."),
  clientId: text.describe("The portal's client ID at the provider."),
  secretName: objectName.describe(
    "An existing Secret in the operator's namespace, with the keys sessionKey and, unless the client is public, clientSecret.",
  ),
  uiDomain: matching(
    /^[a-z0-9][-a-z0-9.]{0,188}$/,
    "is not a domain: write a lower-case name such as spark-ui.example.com, without *, a scheme or a port",
  ).describe("Each namespace's Spark pages are served on the host NAMESPACE.uiDomain."),
  certificateAuthority: text.optional().describe("PEM certificates of the provider's CA, if that is a private one."),
  scopes: textList
    .optional()
    .describe(
      "Scopes to request in addition to openid. Default: email and profile, and with a groupsClaim also groups, if the provider offers it.",
    ),
  usernameClaim: text.default("sub").describe("The claim that holds the user name, as --oidc-username-claim."),
  usernamePrefix: text
    .optional()
    .describe("As --oidc-username-prefix. Default: none for the claim email, else the issuer and #. A - means none."),
  groupsClaim: text.optional().describe("The claim that holds the groups, as --oidc-groups-claim."),
  groupsPrefix: text.optional().describe("As --oidc-groups-prefix."),
  requiredClaims: textMap.optional().describe("Claims that must have these values, as --oidc-required-claim."),
  sessionHours: decimal(0.001, 168).default(8).describe("How long a login lasts."),
});

export const portalSchema = z.strictObject({
  url: text
    .optional()
    .describe("The portal's URL, on a host or a subpath. Without one it has no route, and is reached by port-forward."),
  login: z
    .union([z.literal("none"), loginSchema], {
      error: "must be `none`, or a map with issuer, clientId, secretName and uiDomain",
    })
    .describe("How users log in, or `none`, with which anyone who reaches the portal sees every job and log."),
  tls: z.array(ingressTlsSchema).optional().describe("TLS settings of the portal's Ingress."),
  annotations: textMap.optional().describe("Annotations of the portal's Ingress or HTTPRoute."),
  replicas: integer(0, 9).default(1).describe("Number of portal pods."),
  resources: resourcesWithDefaults({
    requests: { cpu: "50m", memory: "128Mi" },
    limits: { cpu: "2", memory: "384Mi" },
  }).describe("Requests and limits of the portal's container."),
});

export type LoginSettings = z.output<typeof loginSchema>;
export type PortalConfig = z.output<typeof portalSchema>;

export function loginOf({ login }: PortalConfig): LoginSettings | undefined {
  return login === "none" ? undefined : login;
}

/** The settings that the stack passes to the portal. */
export interface PortalSettings extends Pick<
  OperatorSettings,
  "groupPrefix" | "namespace" | "jobNamespaces" | "resyncSeconds"
> {
  readonly url?: string;
  readonly login?: LoginSettings;
  readonly logUrl?: string;
  readonly currency?: string;
  readonly hasRunRecords: boolean;
  readonly hasUsageTotals: boolean;
}
