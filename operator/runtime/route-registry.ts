import { InvalidInput, orInvalid, refuse } from "../api/invalid-input";
import { HTTP_ROUTE, INGRESS, type Kind, type KubeObject, type StoredMeta } from "../api/kinds";
import { ANNOTATIONS, labelsOf } from "../api/labels";
import type { UiSettings } from "../api/routing";
import { CLASS_ANNOTATION } from "../build/routes/build-route";
import { readDeclaredRoute, type DeclaredRoute } from "../build/routes/declared-route";
import { isWithinFormat, parseUrl, reservationKey, type RouteUrl } from "../build/routes/route-url";
import { isStackOwned } from "../kube/ownership";
import { leanMeta, type Runtime } from "./cache";
import { keyOf } from "./keys";
import { OwnedObjects } from "./owned-objects";

export interface Reservation {
  readonly url: RouteUrl;
  /** The route that is to serve it. */
  readonly route: { readonly namespace: string; readonly name: string };
  /** Where a user wrote the URL. Absent for one that the stack's format gave. */
  readonly key?: string;
  /** A URL of the same user, beneath which anything may be claimed. */
  readonly home?: RouteUrl;
}

export interface RouteView {
  readonly metadata: StoredMeta;
  readonly className?: string;
}

function viewRoute({ metadata, spec }: { metadata: StoredMeta; spec?: { ingressClassName?: string } }): RouteView {
  return { metadata: leanMeta(metadata), className: spec?.ingressClassName };
}

/** Only a new Ingress gets the cluster's default class. */
function keepingClass({ className }: RouteView, wanted: KubeObject): KubeObject {
  const spec = wanted.spec as { ingressClassName?: string };
  const hasOwn = spec.ingressClassName ?? wanted.metadata.annotations?.[CLASS_ANNOTATION];
  return hasOwn ? wanted : { ...wanted, spec: { ...spec, ingressClassName: className } };
}

/** Every route of ours, whoever made it: which URLs are taken, and which drivers the stack has routed. */
export class RouteRegistry {
  readonly routes: readonly OwnedObjects<unknown, RouteView>[];
  private readonly holders = new Map<string, string>();
  private readonly declared = new Map<string, DeclaredRoute & { namespace: string }>();

  constructor(
    private readonly runtime: Runtime,
    private readonly ui: UiSettings,
    namespaces: readonly string[] | undefined,
  ) {
    this.routes = [INGRESS, HTTP_ROUTE].map((kind) => {
      const routes = new OwnedObjects(runtime, {
        kind,
        namespaces,
        labelSelector: labelsOf(runtime.client).route,
        isOptional: kind === HTTP_ROUTE,
        view: viewRoute,
        carryOver: keepingClass,
      });
      routes.cache.onChange(({ view, previous, deleted }) => {
        if (previous) this.forget(previous.metadata);
        if (!deleted) this.remember(view.metadata);
      });
      return routes;
    });
  }

  async start(): Promise<void> {
    await Promise.all(this.routes.map(({ cache }) => cache.start(this.runtime)));
  }

  ofKind(kind: Pick<Kind, "kind">): OwnedObjects<unknown, RouteView> {
    return this.routes.find((routes) => routes.kind.kind === kind.kind)!;
  }

  /** The stack's routes for a driver with these labels, in order of name. */
  declaredFor(namespace: string, labels: Record<string, string>): DeclaredRoute[] {
    return [...this.declared.values()]
      .filter((route) => route.namespace === namespace)
      .filter(({ selects }) => Object.entries(selects).every(([key, value]) => labels[key] === value))
      .sort((left, right) => (left.name < right.name ? -1 : 1));
  }

  /** Runs `create` while holding the URLs, so that of two claims at once only one succeeds. Throws InvalidInput. */
  async reserve<Result>(reservations: readonly Reservation[], create: () => Promise<Result>): Promise<Result> {
    const fresh = reservations.filter(
      ({ url, route }) => !this.ui.allowSharedUrls && this.holders.get(reservationKey(url)) !== keyOf(route),
    );
    for (const reservation of fresh) this.checkFree(reservation);
    for (const { url, route } of fresh) this.holders.set(reservationKey(url), keyOf(route));
    try {
      return await create();
    } catch (error) {
      for (const { url } of fresh) this.holders.delete(reservationKey(url));
      throw error;
    }
  }

  private checkFree({ url, key, home }: Reservation): void {
    const remedy = "choose another, or have the stack set ui.allowSharedUrls";
    const isAtHome = home !== undefined && reservationKey(url).startsWith(`${reservationKey(home)}/`);
    const mayNest = key === undefined || isAtHome;
    const holder = (mayNest ? [reservationKey(url)] : placesAbove(url))
      .map((place) => this.holders.get(place))
      .find(Boolean);
    if (holder) refuse(key ?? "the URL", url.href, `belongs to the route ${holder}: ${remedy}`);
    if (!mayNest && this.ui.urlFormat && isWithinFormat(url, this.ui.urlFormat)) {
      refuse(key, url.href, `is one that ui.urlFormat gives to jobs: ${remedy}`);
    }
  }

  private remember(metadata: StoredMeta): void {
    const url = urlOf(metadata);
    if (!url) return;
    this.holders.set(reservationKey(url), keyOf(metadata));
    const declared = isStackOwned(metadata, this.runtime.client) && readDeclaredRoute(metadata, url);
    if (declared) this.declared.set(metadata.uid, { ...declared, namespace: metadata.namespace });
  }

  private forget(metadata: StoredMeta): void {
    const url = urlOf(metadata);
    if (url && this.holders.get(reservationKey(url)) === keyOf(metadata)) this.holders.delete(reservationKey(url));
    this.declared.delete(metadata.uid);
  }
}

function urlOf({ annotations }: StoredMeta): RouteUrl | undefined {
  const url = orInvalid(() => parseUrl(annotations?.[ANNOTATIONS.url] ?? "", ANNOTATIONS.url));
  return url instanceof InvalidInput ? undefined : url;
}

/** The URL's own place and each one above it, whose holder would lose traffic to it. */
function placesAbove(url: RouteUrl): string[] {
  return reservationKey(url)
    .split("/")
    .map((_, index, parts) => parts.slice(0, index + 1).join("/"));
}
