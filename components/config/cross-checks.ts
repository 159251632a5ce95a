// What the schema cannot see: whether entries would build, and whether they agree with each other.
import { InvalidInput, orInvalid, refuse } from "../../operator/api/invalid-input";
import { checkApplication } from "../../operator/applications/check";
import { checkRunnable } from "../../operator/applications/runnable";
import { checkServer } from "../../operator/history/check";
import { groupsOf } from "../../operator/history/groups";
import { claimedNamespaces } from "../../operator/history/log-store";
import { buildDeclaredRoute } from "../../operator/routes/declared-route";
import { claimOf, fillUrl, type RouteUrl } from "../../operator/routes/route-url";
import { isJobNamespace } from "../../operator/settings";
import { historyServersOf, namespaceOf } from "./entries";
import { operatorSettings } from "./operator-settings";
import type { StackConfig } from "./schema";

export function crossChecks(config: StackConfig): readonly string[] {
  const basicProblems = [checkUi, checkEndpoints].flatMap((check) => problemsOf(undefined, () => check(config)));
  if (basicProblems.length > 0) return basicProblems;
  const claim = exclusiveClaims();
  const claimUrl = (url: RouteUrl, key: string): void => claim(`the URL ${url.href}`, claimOf(url), key);
  return [
    ...Object.entries(config.ui.routes).flatMap(([name, route]) =>
      problemsOf(`ui.routes.${name}`, (key) => {
        claimUrl(buildDeclaredRoute({ name, namespace: namespaceOf(config, route) }, route, config.ui).url, key);
      }),
    ),
    ...historyServersOf(config).flatMap((server) =>
      problemsOf(`historyServers.${server.metadata.name}`, (key) => {
        for (const { url } of checkServer(server, config).urls) claimUrl(url, key);
        checkJobNamespace(config, server.metadata.namespace);
        for (const namespace of claimedNamespaces(server, groupsOf(server))) {
          checkJobNamespace(config, namespace);
          claim(`the event logs of the namespace ${namespace}`, `logs of ${namespace}`, key);
        }
      }),
    ),
    ...Object.keys(config.applications).flatMap((name) =>
      problemsOf(`applications.${name}`, () => checkDeclaredJob(config, name)),
    ),
  ];
}

/** The problems of one entry, each under the entry's key. */
function problemsOf(key: string | undefined, check: (key: string) => void): readonly string[] {
  const result = orInvalid(() => check(key ?? ""));
  if (!(result instanceof InvalidInput)) return [];
  return key ? result.problems.map((text) => `${key}: ${text}`) : result.problems;
}

function exclusiveClaims(): (title: string, thing: string, key: string) => void {
  const holders = new Map<string, string>();
  return (title, thing, key) => {
    if (holders.has(thing))
      throw new InvalidInput([`${holders.get(thing)} also claims ${title}: change one of the two`]);
    holders.set(thing, key);
  };
}

function checkUi({ ui }: StackConfig): void {
  if (ui.gateway && (ui.ingressClassName || ui.tls)) {
    refuse(
      "ui.gateway",
      undefined,
      "cannot be combined with ui.ingressClassName or ui.tls, which are an Ingress's: keep one",
    );
  }
  const { urlFormat } = ui;
  if (urlFormat === undefined) return;
  if (!ui.service) refuse("ui.urlFormat", urlFormat, "needs the UI's Service: remove it, or turn ui.service on");
  const [first, second] = ["a", "b"].map(
    (job) => fillUrl(urlFormat, { appName: job, appId: job, appNamespace: "jobs" }, "ui.urlFormat").href,
  );
  if (first === second)
    refuse("ui.urlFormat", urlFormat, "gives every job the same URL: add {{$appName}} or {{$appId}}");
}

function checkEndpoints({ webhook, metrics }: StackConfig): void {
  if (!webhook.enabled && webhook.resourceQuotaEnforcement) {
    refuse("webhook.resourceQuotaEnforcement", true, "needs the webhook: remove it, or turn webhook.enabled on");
  }
  if (webhook.enabled && metrics.enabled && webhook.port === metrics.port)
    refuse("metrics.port", metrics.port, "is the webhook's: choose another");
  if (!metrics.enabled && metrics.podMonitor)
    refuse("metrics.podMonitor", undefined, "needs metrics: remove it, or turn metrics.enabled on");
}

function checkJobNamespace(config: StackConfig, name: string): void {
  // A namespace's labels are not known here, so any selector is given the benefit of the doubt.
  const jobNamespaces = { ...config.jobNamespaces, selector: config.jobNamespaces.selector && {} };
  if (!isJobNamespace({ ...config, jobNamespaces }, { name }))
    refuse("namespace", name, "is not a job namespace: add it to jobNamespaces");
}

function checkDeclaredJob(config: StackConfig, name: string): void {
  const application = config.applications[name]!;
  const { spec, labels, wait } = application;
  const namespace = namespaceOf(config, application);
  checkJobNamespace(config, namespace);
  const settings = operatorSettings(config);
  checkRunnable(checkApplication({ name, namespace, labels }, spec, settings).application, settings);
  if (spec.timeToLiveSeconds !== undefined) {
    refuse(
      "spec.timeToLiveSeconds",
      spec.timeToLiveSeconds,
      "would delete the finished job, and the next `pulumi up` would run it again: remove it",
    );
  }
  if (wait && (spec.suspend || spec.restartPolicy?.type === "Always")) {
    refuse("wait", wait, "waits for a job that is suspended or restarts for ever: remove it");
  }
}
