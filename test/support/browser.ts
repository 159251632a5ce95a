import { chromium, type Page } from "playwright-core";

export const launchBrowser = () =>
  chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu", "--disable-quic"] });

/** Collects, as they happen, the page's failed requests and scripts, and all that it asks for outside the prefix. */
export function watchForFaults(page: Page, prefix: string) {
  const faults: string[] = [];
  // The target of a redirect is a request too.
  page.on("request", (request) => {
    if (!`${request.url()}/`.startsWith(`${prefix}/`)) faults.push(`outside the prefix: ${request.url()}`);
  });
  page.on("response", (response) => {
    if (response.status() >= 400) faults.push(`${response.status()}: ${response.url()}`);
  });
  page.on("requestfailed", (request) => faults.push(`${request.failure()?.errorText}: ${request.url()}`));
  page.on("pageerror", (error) => faults.push(`${error.message}: ${page.url()}`));
  return faults;
}

/** Clicks the first match, and lets the next page finish its own requests, which leaving it would abort. */
export async function follow(page: Page, selector: string) {
  await Promise.all([page.waitForEvent("load"), page.locator(selector).first().click()]);
  await page.waitForLoadState("networkidle");
}

/** The link to follow from a tab, if any, and something that only a working page then shows. */
const DETAILS: Record<string, { link?: string; shows: string }> = {
  Jobs: { link: "#completedJob-table a[href*='/job/?id=']", shows: "#completedStage-table" },
  Stages: { link: "#completedStage-table a[href*='/stage/?id=']", shows: "#active-tasks-table td:text-is('SUCCESS')" },
  Executors: { shows: "#active-executors-table td:text-is('driver')" },
  "SQL / DataFrame": { link: "#completed-table a[href*='/execution/?id=']", shows: "#plan-viz-graph svg" },
  "Structured Streaming": { link: "a[href*='/statistics']", shows: "#stat-table svg" },
};

/** Clicks through the Spark UI that the page shows, and returns the names of its tabs. */
export async function visitEveryTab(page: Page) {
  const tabs = (await page.locator(".navbar .nav-link").allInnerTexts()).map((name) => name.trim());
  for (const tab of tabs) {
    await follow(page, `.navbar .nav-link:text-is('${tab}')`);
    const { link, shows = "h3" } = DETAILS[tab] ?? {};
    if (link) await follow(page, link);
    await page.locator(shows).first().waitFor();
  }
  return tabs;
}

/** The ids of the finished applications that the history server at this URL lists. */
export async function listedApplications(url: string) {
  const response = await fetch(`${url}/api/v1/applications?status=completed`, { signal: AbortSignal.timeout(10_000) });
  if (!response.ok) throw new Error(`${response.url} answers ${response.status}`);
  return ((await response.json()) as { id: string }[]).map(({ id }) => id);
}
