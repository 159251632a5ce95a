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
  /** The route that will serve the URL. */
  readonly route: { readonly namespace: string; readonly name: string };
  /** The path of the field in which a user set the URL. Undefined if the URL comes from the stack's `ui.urlFormat`. */
  readonly key?: string;
  /** The same application's UI URL. The application may reserve any free URL below it. */
  readonly parentUrl?: RouteUrl;
}

export interface RouteView {
  readonly metadata: StoredMeta;
  readonly className?: string;
}

function viewRoute({ metadata, spec }: { metadata: StoredMeta; spec?: { ingressClassName?: string } }): RouteView {
  return { metadata: leanMeta(metadata), className: spec?.ingressClassName };
}

/** Keeps the Ingress's current class, because the cluster sets its default class only at creation. */
function keepIngressClass({ className }: RouteView, wanted: KubeObject): KubeObject {
  const spec = wanted.spec as { ingressClassName?: string };
  const hasOwn = spec.ingressClassName ?? wanted.metadata.annotations?.[CLASS_ANNOTATION];
  return hasOwn ? wanted : { ...wanted, spec: { ...spec, ingressClassName: className } };
}

/**
 * Tracks the routes of both the stack and the operator: which URLs are reserved, and which drivers the stack routes.
 */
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
        carryOver: keepIngressClass,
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

  /** Returns the stack's routes that select a driver with these labels, sorted by name. */
  declaredFor(namespace: string, labels: Record<string, string>): DeclaredRoute[] {
    return [...this.declared.values()]
      .filter((route) => route.namespace === namespace)
      .filter(({ selects }) => Object.entries(selects).every(([key, value]) => labels[key] === value))
      .sort((left, right) => (left.name < right.name ? -1 : 1));
  }

  /**
   * Reserves the URLs and then runs `create`, so that only one of two concurrent requests for a URL succeeds. Throws
   * InvalidInput if a URL is not available.
   */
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

  private checkFree({ url, key, parentUrl }: Reservation): void {
    const remedy = "choose another, or have the stack set ui.allowSharedUrls";
    const isUnderParent = parentUrl !== undefined && reservationKey(url).startsWith(`${reservationKey(parentUrl)}/`);
    const mayNest = key === undefined || isUnderParent;
    const holder = (mayNest ? [reservationKey(url)] : selfAndParentKeys(url))
      .map((candidate) => this.holders.get(candidate))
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

/** Returns the reservation keys of the URL and of each parent path, whose routes would lose traffic to the URL. */
function selfAndParentKeys(url: RouteUrl): string[] {
  return reservationKey(url)
    .split("/")
    .map((_, index, parts) => parts.slice(0, index + 1).join("/"));
}
