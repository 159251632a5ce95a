import fc from "fast-check";
import { InvalidInput, orInvalid } from "../../../../operator/api/invalid-input";
import { withProxyConf } from "../../../../operator/core/routes/application-routes";
import { buildRoute } from "../../../../operator/core/routes/build-route";
import { buildDeclaredRoute } from "../../../../operator/core/routes/declared-route";
import { checkRouteHost, checkRouteRequest } from "../../../../operator/core/routes/route-policy";
import { fillUrl, isAboveFormat, isWithinFormat, parseUrl } from "../../../../operator/core/routes/route-url";
import { parseConfig, settingsFor } from "../../../support/config";
import { holds } from "../../../support/property";

const NGINX = "nginx.ingress.kubernetes.io";
const values = { appName: "pi", appNamespace: "jobs", appId: "spark-1" };

function route(url: string, ui: object = {}, own: object = {}): any {
  const base = { metadata: { name: "r", namespace: "jobs" }, backend: { service: "s", port: 4040 } };
  return buildRoute({ ...base, url: parseUrl(url, "url"), ...own }, settingsFor({ ui }).ui, settingsFor());
}

test.each([
  ["{{$appName}}.example.com", "http://pi.example.com", "pi.example.com", ""],
  [
    "https://Example.com/{{ $appNamespace }}/{{$appId }}/",
    "https://example.com/jobs/spark-1",
    "example.com",
    "/jobs/spark-1",
  ],
  ["host:8080/{{$appName}}", "http://host:8080/pi", "host", "/pi"],
  ["/{{$appName}}", "/pi", "", "/pi"],
])("the format %s gives %s", (format, href, host, path) =>
  expect(fillUrl(format, values, "format")).toEqual({ href, host, path }),
);

test.each([
  "h/{{$app}}",
  "ftp://h/a",
  "h/a?b",
  "h/a b",
  "h/../a",
  "h//a",
  "h/(a)",
  "user@h/a",
  "10.0.0.1/a",
  `${"h".repeat(64)}.com`,
  "",
])("%j is refused", (format) =>
  expect(() => fillUrl(format, values, "format")).toThrow(/^format: .* (is not a URL|has)/),
);

test("a redirect on a subpath tells ingress-nginx that its path is a regular expression", () => {
  const annotationsOf = (url: string) => route(url, {}, { redirect: new URL("http://h/logs") }).metadata.annotations;
  expect(annotationsOf("h/pi")).toMatchObject({
    [`${NGINX}/temporal-redirect`]: "http://h/logs",
    [`${NGINX}/use-regex`]: "true",
  });
  expect(Object.keys(annotationsOf("pi.example.com"))).not.toContain(`${NGINX}/use-regex`);
});

test("the Ingress for any accepted path matches that path and its subpaths, and nothing else", () =>
  holds(
    fc.property(fc.stringMatching(/^[a-b.~_*+(/-]{1,6}$/), (typed) => {
      const url = orInvalid(() => parseUrl(`h/${typed}`, "url"));
      if (url instanceof InvalidInput || !url.path) return;
      const pattern = new RegExp(`^${route(url.href).spec.rules[0].http.paths[0].path}`);
      expect(pattern.exec(`${url.path}/jobs/`)![2]).toBe("jobs/");
      expect(pattern.test(`${url.path}x`)).toBe(false);
      expect(pattern.test(url.path.replace(".", "z"))).toBe(!url.path.includes("."));
    }),
  ));

test("an Ingress rewrites only on a subpath, and has no port in its host", () => {
  expect(route("h:8080/pi", { ingressClassName: "nginx" })).toMatchObject({
    metadata: { annotations: { [`${NGINX}/rewrite-target`]: "/$2" } },
    spec: {
      ingressClassName: "nginx",
      rules: [{ host: "h", http: { paths: [{ path: "/pi(/|$)(.*)", pathType: "ImplementationSpecific" }] } }],
    },
  });
  expect(route("pi.h").metadata.annotations).toEqual({ "sparkoperator.k8s.io/url": "http://pi.h" });
  expect(route("pi.h").spec.rules[0].http.paths).toMatchObject([{ path: "/", pathType: "Prefix" }]);
});

test("with a Gateway, an HTTPRoute strips the path after the enforced filters", () => {
  const filter = { type: "ExtensionRef" };
  expect(route("h/pi", { gateway: { name: "g" }, enforcedFilters: [filter] })).toMatchObject({
    kind: "HTTPRoute",
    spec: {
      parentRefs: [{ name: "g" }],
      hostnames: ["h"],
      rules: [{ matches: [{ path: { value: "/pi" } }], filters: [filter, { type: "URLRewrite" }] }],
    },
  });
  expect(route("h/pi", { gateway: { name: "g" } }, { className: "nginx" }).kind).toBe("Ingress");
});

test("a route's annotations replace the defaults, but never the enforced ones or the operator's", () => {
  const ui = { annotations: { default: "1" }, enforcedAnnotations: { sso: "on" } };
  const url = { "sparkoperator.k8s.io/url": "http://h" };
  expect(route("h", ui).metadata.annotations).toEqual({ default: "1", sso: "on", ...url });
  const annotations = { own: "1", sso: "off", "sparkoperator.k8s.io/kept-for": "x" };
  expect(route("h", ui, { annotations }).metadata.annotations).toEqual({ own: "1", sso: "on", ...url });
});

describe("what users may ask of a route", () => {
  const guarded = { ingressClassName: "nginx", enforcedAnnotations: { [`${NGINX}/auth-url`]: "https://sso" } };
  const check = (request: object, ui: object) => () => checkRouteRequest(request, settingsFor({ ui }).ui, "key");

  test.each([`${NGINX}/configuration-snippet`, "nginx.org/server-snippets", `${NGINX}/server-alias`])(
    "%s needs ui.allowSnippets",
    (name) => {
      expect(check({ annotations: { [name]: "x" } }, {})).toThrow("ui.allowSnippets");
      expect(check({ annotations: { [name]: "x" } }, { allowSnippets: true })).not.toThrow();
    },
  );

  test("a value cannot smuggle a snippet", () =>
    expect(check({ annotations: { [`${NGINX}/permanent-redirect`]: "x;}\nlocation /" } }, {})).toThrow("inject"));

  test.each([
    { annotations: { [`${NGINX}/satisfy`]: "any" } },
    { annotations: { "kubernetes.io/ingress.class": "open" } },
    { gateway: { name: "g" } },
    { annotations: { [`${NGINX}/custom-http-errors`]: "401,403" } },
    { annotations: { [`${NGINX}/default-backend`]: "own" } },
    { annotations: { [`${NGINX}/canary`]: "true" } },
    { annotations: { [`${NGINX}/rewrite-target`]: '/" break' } },
    { annotations: { "traefik.ingress.kubernetes.io/router.priority": "9" } },
  ])("%j is refused only where the stack enforces something", (request) => {
    expect(check(request, guarded)).toThrow("enforces");
    expect(check(request, {})).not.toThrow();
  });

  test.each([
    [{ [`${NGINX}/proxy-body-size`]: "8m", [`${NGINX}/rewrite-target`]: "/$2", note: "any text" }, {}],
    [{ "kubernetes.io/ingress.class": "nginx" }, {}],
    [{ "cert-manager.io/issuer": "own" }, { allowedAnnotations: ["cert-manager.io/issuer"] }],
    [{ [`${NGINX}/server-snippet`]: "x" }, { allowSnippets: true }],
  ])("%j is allowed beside enforced annotations with %j", (annotations, ui) =>
    expect(check({ annotations }, { ...guarded, ...ui })).not.toThrow(),
  );

  test.each([
    ["a.test:8080/x", true],
    ["B.wild.test", true],
    ["wild.test", false],
    ["a.b.wild.test", false],
    ["xa.test", false],
    ["/x", false],
  ])("ui.allowedHosts [a.test, *.wild.test] allows %s: %s", (url, isAllowed) => {
    const checkWith = (ui: object) =>
      orInvalid(() => checkRouteHost(parseUrl(url, "url"), settingsFor({ ui }).ui, "key"));
    expect(checkWith({ allowedHosts: ["a.test", "*.wild.test"] }) === undefined).toBe(isAllowed);
    expect(checkWith({})).toBeUndefined();
  });
});

test.each([
  ["h/team/job", true],
  ["H/Team/job/api", true],
  ["/team/job/api", true],
  ["h/team", false],
  ["other/team/job", false],
])("%s is within h/{{$appNamespace}}/{{$appName}}: %s", (url, result) =>
  expect(isWithinFormat(parseUrl(url, "url"), "h/{{$appNamespace}}/{{$appName}}")).toBe(result),
);

test.each([
  ["h", "h/{{$appName}}", true],
  ["/ui", "h/ui/{{$appName}}", true],
  ["h/u", "h/ui/{{$appName}}", false],
  ["h/team", "h/{{$appNamespace}}/{{$appName}}", true],
  ["h/spark-history", "h/{{$appNamespace}}/{{$appName}}", false],
  ["team.h", "{{$appNamespace}}.h/{{$appName}}", true],
  ["any/ui", "/ui/{{$appName}}", true],
  ["any", "/ui/{{$appName}}", false],
])("%s is above %s in the namespace team: %s", (url, format, result) =>
  expect(isAboveFormat(parseUrl(url, "url"), format, "team")).toBe(result),
);

test("an application gets its proxy base unless it set one", () => {
  const confFor = (sparkConf: any) =>
    withProxyConf({ sparkConf } as any, sparkConf, parseUrl("h/pi", "url")).spec.sparkConf;
  expect(confFor({})).toEqual({ "spark.ui.proxyBase": "/pi", "spark.ui.proxyRedirectUri": "/" });
  expect(confFor({ "spark.ui.proxyBase": "/own" })).toEqual({
    "spark.ui.proxyBase": "/own",
    "spark.ui.proxyRedirectUri": "/",
  });
});

test.each([
  [{ application: "pi" }, { "sparkoperator.k8s.io/app-name": "pi", "spark-role": "driver" }, "spark-ui"],
  [{ selector: { team: "a" }, port: 4050 }, { team: "a", "spark-role": "driver" }, 4050],
  [{ selector: { app: "notebook" }, clientMode: true }, { app: "notebook" }, 4040],
])("the declared route %j selects its drivers", (spec, selector, targetPort) => {
  const [service]: any[] = buildDeclaredRoute(
    { name: "r", namespace: "jobs" },
    { url: "h/r", ...spec } as any,
    settingsFor().ui,
    settingsFor(),
  ).objects;
  expect([service.spec.selector, service.spec.ports[0].targetPort]).toEqual([selector, targetPort]);
});

const collecting = { spec: { sparkHistory: { config: { eventLog: { enabled: true } } } } };

test.each([
  [{ ui: { urlFormat: "h/{{$appNamespace}}" } }, "gives every application the same URL"],
  [{ ui: { urlFormat: "h/{{appName}}" } }, 'ui.urlFormat: "h/{{appName}}" has an unknown placeholder'],
  [{ ui: { allowedHosts: ["https://h"] } }, 'ui.allowedHosts[0]: "https://h" is not a host'],
  [{ ui: { gateway: { name: "g" }, ingressClassName: "nginx" } }, "ui.gateway cannot be combined"],
  [{ ui: { routes: { r: { url: "h/r" } } } }, "ui.routes.r: application or selector"],
  [
    { ui: { routes: { a: { url: "h/r", application: "a" }, b: { url: "H/r/", application: "b" } } } },
    "ui.routes.b: ui.routes.a also reserves the URL",
  ],
  [
    { historyServers: { a: collecting, b: collecting } },
    "historyServers.b: historyServers.a also reserves the event logs of the namespace default",
  ],
  [
    { historyServers: { a: { ...collecting, namespace: "other" } } },
    'historyServers.a: namespace: "other" is not a job namespace',
  ],
])("the stack config %j is refused", (config, message) => expect(() => parseConfig(config)).toThrow(message));
