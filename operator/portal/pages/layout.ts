// Every page is built with Hono's `html` template, which escapes each value that is not itself such a template.
import { html } from "hono/html";
import type { Prefixed } from "../../api/group-prefix";
import type { User } from "../data/access";
import type { Addresses } from "../http/addresses";
import type { Assets } from "./assets";

export type Html = ReturnType<typeof html>;

/** What every page needs to know. */
export interface Site extends Prefixed {
  readonly addresses: Addresses;
  readonly currency?: string;
  readonly hasUsageTotals?: boolean;
  readonly assets: Assets;
  /** Set only on the portal's own host. */
  readonly user?: User;
  readonly hasNoOperator?: boolean;
}

const NO_OPERATOR = html`<strong>No operator is running.</strong> No job starts, and the states shown may be out of
  date. <code>spark-operator status</code> names the cause.`;

const SECTIONS = { Jobs: "/", Schedules: "/schedules", Servers: "/servers", Usage: "/usage" };

export interface Page {
  readonly title: string;
  readonly section?: keyof typeof SECTIONS;
  /** True for a page that fills the window, and has a part that scrolls by itself. */
  readonly isFullHeight?: boolean;
}

export function layout(site: Site, { title, section, isFullHeight }: Page, content: Html): Html {
  const { addresses, assets, user } = site;
  const shown = Object.entries(SECTIONS).filter(([name]) => name !== "Usage" || site.hasUsageTotals);
  const links = shown.map(
    ([name, path]) =>
      html`<a href="${addresses.page(path)}" aria-current="${name === section ? "page" : "false"}">${name}</a>`,
  );
  const account = html`<form method="post" action="${addresses.page("/logout")}">
    <span>${user?.username}</span><button class="quiet">Log out</button>
  </form>`;
  return html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${title} · Spark</title>
        <link rel="icon" href="${addresses.base}${assets.path("svg")}" />
        <link rel="stylesheet" href="${addresses.base}${assets.path("css")}" />
        <script type="module" src="${addresses.base}${assets.path("js")}"></script>
      </head>
      <body class="${isFullHeight && "full-height"}">
        <a class="skip" href="#main">Skip to the content</a>
        <header class="top">
          <a class="brand" href="${addresses.page("/")}"
            ><img src="${addresses.base}${assets.path("svg")}" alt="" />Spark</a
          >
          <nav aria-label="Sections">${links}</nav>
          <div class="settings">
            <label class="scripted"><input id="local-time" type="checkbox" autocomplete="off" />Local time</label>
            ${user && account}
          </div>
        </header>
        <main id="main">
          <div role="status">
            <div id="operator">${site.hasNoOperator && html`<p class="notice warning">${NO_OPERATOR}</p>`}</div>
            <p id="stale" class="notice warning" hidden>
              <span id="stale-text"></span><button id="stale-action" class="quiet" hidden></button>
            </p>
          </div>
          ${content}
        </main>
      </body>
    </html>`;
}

/**
 * Marks the part of a page that its script keeps up to date. An update matches elements by their IDs, so give one to
 * whatever may come, go or move: it then keeps the user's focus and selection.
 */
export const live = (content: Html): Html => html`<div id="live">${content}</div>`;
