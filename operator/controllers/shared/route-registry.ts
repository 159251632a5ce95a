import { InvalidInput, orInvalid, refuse } from "../../api/invalid-input";
import { HTTP_ROUTE, INGRESS, NAMESPACE, type Kind, type KubeObject, type StoredMeta } from "../../api/kinds";
import { ANNOTATIONS, labelsOf } from "../../api/labels";
import type { UiSettings } from "../../api/routing";
import {
  CLASS_ANNOTATION,
  covers,
  isAboveFormat,
  isWithin,
  isWithinFormat,
  parseUrl,
  readDeclaredRoute,
  reservationKey,
  whyNotAccepted,
  type DeclaredRoute,
  type HttpRoute,
  type NotAccepted,
  type RouteUrl,
} from "../../core/routes";
import { isStackOwned } from "../../api/ownership";
import { leanMeta, type Runtime } from "../../runtime/cache";
import { keyOf } from "../../runtime/keys";
import { OwnedObjects } from "../../runtime/owned-objects";
import type { FaultSample } from "./fault-metrics";

const REMEDY = "choose another, or have the stack set ui.allowSharedUrls";
/** No URL can contain this name, so only a URL above every namespace is above it. */
const FUTURE_NAMESPACE = "%";
/** A timer may fire slightly before the clock shows its time. */
const TIMER_SLACK_MS = 100;

export interface Reservation {
  readonly url: RouteUrl;
  /** The route that will serve the URL. */
  readonly route: { readonly namespace: string; readonly name: string };
  /** The UID of the application or history server that owns the route. Its earlier routes never block it. */
  readonly ownerUid?: string;
  /** The path of the field in which a user set the URL. Undefined if the URL comes from the stack's `ui.urlFormat`. */
  readonly key?: string;
  /** The same application's UI URL. While its namespace holds that URL, it may reserve any free URL below it. */
  readonly parentUrl?: RouteUrl;
}

type Holder = Pick<Reservation, "url" | "route" | "ownerUid">;

export interface RouteView {
  readonly metadata: StoredMeta;
  readonly className?: string;
  readonly notAccepted?: NotAccepted;
}

function viewRoute(route: HttpRoute & { spec?: { ingressClassName?: string } }): RouteView {
  const { metadata, spec } = route;
  return { metadata: leanMeta(metadata), className: spec?.ingressClassName, notAccepted: whyNotAccepted(route) };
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
  private readonly holders = new Map<string, Holder>();
  private readonly declared = new Map<string, DeclaredRoute & { namespace: string }>();
  private readonly answerListeners: ((route: StoredMeta) => void)[] = [];
  /** A timer for each route whose Gateway has yet to answer, by UID. */
  private readonly answerTimers = new Map<string, NodeJS.Timeout>();

  constructor(
    private readonly runtime: Runtime,
    private readonly ui: UiSettings,
    private readonly namespaces: readonly string[] | undefined,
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
        this.trackAnswer(view.metadata, previous?.notAccepted, deleted ? undefined : view.notAccepted);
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

  /**
   * Returns why the Gateway does not serve each of these routes. A route counts as served while the Gateway's answer is
   * still due, so that an accepted route costs its owner no second status write.
   */
  gatewayProblems(namespace: string, names: readonly string[]): string[] {
    return [...new Set(names)].sort().flatMap((name) => {
      const { message = [], pendingUntil = 0 } =
        this.ofKind(HTTP_ROUTE).cache.get({ namespace, name })?.notAccepted ?? {};
      return pendingUntil > this.runtime.now().getTime() ? [] : message;
    });
  }

  /** Returns the HTTPRoutes that their Gateway has refused, or has not answered for in time. */
  refusedRoutes(): FaultSample[] {
    return [...this.ofKind(HTTP_ROUTE).cache.values()]
      .filter(({ metadata }) => this.gatewayProblems(metadata.namespace, [metadata.name]).length > 0)
      .map(({ metadata: { namespace, name } }) => ({ reason: "RouteNotServed", namespace, name }));
  }

  /** Calls the listener when `gatewayProblems` may have another result for a route. */
  onGatewayAnswer(listener: (route: StoredMeta) => void): void {
    this.answerListeners.push(listener);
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
    const fresh = reservations.filter(({ url, route }) => !this.ui.allowSharedUrls && !this.isHeldBy(url, route));
    for (const reservation of fresh) await this.checkFormat(reservation);
    // Nothing may be awaited between this check and the reservation.
    for (const reservation of fresh) this.checkFree(reservation);
    const earlier = fresh.map(({ url }) => [reservationKey(url), this.holders.get(reservationKey(url))] as const);
    for (const { url, route, ownerUid } of fresh)
      this.holders.set(reservationKey(url), { url, route: { namespace: route.namespace, name: route.name }, ownerUid });
    try {
      return await create();
    } catch (error) {
      for (const [key, holder] of earlier) this.restore(key, holder);
      throw error;
    }
  }

  /** Gives a URL back to the owner's earlier route, unless that route has been deleted meanwhile. */
  private restore(key: string, holder: Holder | undefined): void {
    if (holder && this.routes.some(({ cache }) => cache.get(holder.route))) this.holders.set(key, holder);
    else this.holders.delete(key);
  }

  private isHeldBy(url: RouteUrl, route: Holder["route"]): boolean {
    const holder = this.holders.get(reservationKey(url));
    return holder !== undefined && keyOf(holder.route) === keyOf(route);
  }

  /**
   * Returns the UI URL that covers the reservation's URL. Applications with the same name in two namespaces may be
   * given the same UI URL, so it counts only in the namespace that holds it.
   */
  private heldParentOf({ url, route, parentUrl }: Reservation): RouteUrl | undefined {
    if (!parentUrl || !covers(parentUrl, url) || reservationKey(url) === reservationKey(parentUrl)) return undefined;
    return this.holders.get(reservationKey(parentUrl))?.route.namespace === route.namespace ? parentUrl : undefined;
  }

  private checkFree(reservation: Reservation): void {
    const { url, route, key, ownerUid, parentUrl } = reservation;
    const isReplaced = (holder: Holder): boolean =>
      ownerUid !== undefined &&
      holder.ownerUid === ownerUid &&
      (!parentUrl || reservationKey(holder.url) !== reservationKey(parentUrl));
    // A URL from `ui.urlFormat` may be above or below other routes, because the stack chose it.
    const rivals = (key ? [...this.holders.values()] : [this.holders.get(reservationKey(url)) ?? []].flat()).filter(
      (holder) => !isReplaced(holder),
    );
    const parent = this.heldParentOf(reservation);
    const outer = rivals.find((holder) => isWithin(url, holder.url) && !(parent && isWithin(parent, holder.url)));
    if (outer) refuse(key ?? "the URL", url.href, `belongs to the route ${keyOf(outer.route)}: ${REMEDY}`);
    const inner = rivals.find((holder) => holder.route.namespace !== route.namespace && covers(url, holder.url));
    if (inner) refuse(key ?? "the URL", url.href, `is above the route ${keyOf(inner.route)}: ${REMEDY}`);
  }

  /** Keeps the URLs that users choose away from those of applications that have not started yet. */
  private async checkFormat(reservation: Reservation): Promise<void> {
    const { url, route, key } = reservation;
    const { urlFormat } = this.ui;
    if (!key || !urlFormat) return;
    const parent = this.heldParentOf(reservation);
    if (parent && isWithinFormat(parent, urlFormat)) return;
    if (isWithinFormat(url, urlFormat)) refuse(key, url.href, `is one that ui.urlFormat gives to jobs: ${REMEDY}`);
    if (isAboveFormat(url, urlFormat) && (await this.isAboveOtherNamespace(url, urlFormat, route.namespace)))
      refuse(key, url.href, `is above the URLs that ui.urlFormat gives to other namespaces' jobs: ${REMEDY}`);
  }

  private async isAboveOtherNamespace(url: RouteUrl, format: string, own: string): Promise<boolean> {
    // Only an install with a selector has no list of namespaces, and such an install may read them.
    const names =
      this.namespaces ?? (await this.runtime.client.list(NAMESPACE, {})).map(({ metadata }) => metadata.name);
    return [...names, FUTURE_NAMESPACE].some((name) => name !== own && isAboveFormat(url, format, name));
  }

  private trackAnswer(route: StoredMeta, before: NotAccepted | undefined, after: NotAccepted | undefined): void {
    const notify = (): void => this.answerListeners.forEach((listener) => listener(route));
    const dueInMs = (answer: NotAccepted): number => (answer.pendingUntil ?? 0) - this.runtime.now().getTime();
    clearTimeout(this.answerTimers.get(route.uid));
    this.answerTimers.delete(route.uid);
    if (after && dueInMs(after) > 0)
      this.answerTimers.set(route.uid, setTimeout(notify, dueInMs(after) + TIMER_SLACK_MS).unref());
    if ([before, after].some((answer) => answer && dueInMs(answer) <= 0)) notify();
  }

  private remember(metadata: StoredMeta): void {
    const url = urlOf(metadata);
    if (!url) return;
    const ownerUid = metadata.ownerReferences?.find(({ controller }) => controller)?.uid;
    this.holders.set(reservationKey(url), { url, route: metadata, ownerUid });
    const declared = isStackOwned(metadata, this.runtime.client) && readDeclaredRoute(metadata, url);
    if (declared) this.declared.set(metadata.uid, { ...declared, namespace: metadata.namespace });
  }

  private forget(metadata: StoredMeta): void {
    const url = urlOf(metadata);
    if (url && this.isHeldBy(url, metadata)) this.holders.delete(reservationKey(url));
    this.declared.delete(metadata.uid);
  }
}

function urlOf({ annotations }: StoredMeta): RouteUrl | undefined {
  const url = orInvalid(() => parseUrl(annotations?.[ANNOTATIONS.url] ?? "", ANNOTATIONS.url));
  return url instanceof InvalidInput ? undefined : url;
}
