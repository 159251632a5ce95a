// The page of usage and the command, with a few totals and with those of a large cluster.
import { text } from "node:stream/consumers";
import { toTimestamp } from "../../../operator/api/condition";
import { DAY_MS } from "../../../operator/api/duration";
import { prefixedKind } from "../../../operator/api/group-prefix";
import { SPARK_USAGE } from "../../../operator/api/spark-usage/kind";
import { TotalsWriter } from "../../../operator/controllers/usage/writer";
import { dayOf, MONTHS_KEPT, planTotals, type NamedUsage } from "../../../operator/core/totals";
import { pathOf } from "../../../operator/kube/client";
import { Random } from "../../faults/random";
import { cli } from "../../support/cli";
import { createNamespace, kubectl, sandboxClient, unique } from "../../support/cluster";
import { localRuntime, sandboxTransport } from "../../support/local-operator";
import { ask, startPortal } from "../../support/portal";
import { seriousFaults, usePortalInBrowser } from "../../support/portal-pages";
import { monthsAgo, RATES, storeMonth } from "../../support/usage";

const { namespace, groupPrefix, visit, url } = usePortalInBrowser({ rates: RATES });
const portalFor = (jobNamespaces: unknown, more = {}) =>
  startPortal({ portal: { url: "portal.example", login: "none" }, crds: { groupPrefix }, jobNamespaces, ...more });

test("the page plots the cost of each day, and the usage from before the stack had rates", async () => {
  const client = await sandboxClient(groupPrefix);
  await storeMonth(client, namespace, monthsAgo(2), [["nightly", () => 10]]);
  await storeMonth(client, namespace, monthsAgo(1), [
    ["nightly", (day) => (day % 7 < 5 ? 100 : 0), RATES],
    ["<b>bold</b>", () => 1, RATES],
    [undefined, (day) => day, RATES],
  ]);
  const page = await visit("/");
  await page.getByRole("link", { name: "Usage" }).click();
  await page.getByRole("link", { name: "Last month" }).click();
  await page.waitForURL(/month=/);
  const bars = await page.getByRole("figure", { name: "Cost by day" }).locator("title").allTextContents();
  expect([bars[0], bars[5]]).toEqual([`${monthsAgo(1)}-01: 6.06 EUR`, `${monthsAgo(1)}-06: 0.36 EUR`]);
  expect(await page.getByRole("figure").count()).toBe(1);
  expect(await page.getByRole("table", { name: "By schedule" }).innerText()).toContain("<b>bold</b>");
  expect(await seriousFaults(page, "usage")).toEqual([]);

  await page.getByLabel("From (UTC)").fill(`${monthsAgo(2)}-01`);
  await page.getByLabel("To (UTC)").fill(`${monthsAgo(2)}-03`);
  await page.getByRole("button", { name: "Show" }).click();
  await page.getByRole("figure", { name: "CPU by day" }).waitFor();
  expect(await page.locator(".facts").innerText()).toMatch(/^Core-hours\s+30.00\s+GiB-hours\s+120.00$/);

  await page.getByRole("link", { name: "Last 13 months" }).click();
  await page.getByRole("figure", { name: "Cost by month" }).waitFor();
  expect(await page.locator(".facts").innerText()).toContain("Without rates");
  expect(await seriousFaults(page, "usage-months")).toEqual([]);

  await page.goto(url("/usage?month=2001-01"));
  expect(await page.locator("main").innerText()).toMatch(/kept for 13 months[^]*No usage/);
  expect(await seriousFaults(page, "usage-empty")).toEqual([]);
  expect(await ask(url("/usage?month=soon"))).toMatchObject({
    status: 400,
    body: expect.stringContaining("not a month"),
  });
  expect((await ask(url("/usage?namespace=kube-system"))).status).toBe(404);
});

test("without totals, the portal has no link to the page, and the page and the command name the key", async () => {
  const portal = await portalFor([namespace], { usageTotals: false });
  const [jobs, usage] = await Promise.all([ask(`${portal.origin}/`), ask(`${portal.origin}/usage`)]).finally(
    portal.stop,
  );
  expect(jobs.body).not.toContain("/usage");
  expect(usage).toMatchObject({ status: 404, body: expect.stringContaining("usageTotals") });
  const result = await cli(["usage", "--group-prefix=trial-absent"]);
  expect(result).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("usageTotals") });
});

/** What the operator plans for twenty schedules and some other jobs, each of which runs on every day that is kept. */
function busyMonths(now: Date) {
  const random = new Random("sizes");
  const schedules = [undefined, ...Array.from({ length: 20 }, (_, index) => `load-customer-orders-${index}`)];
  const stored = new Map<string, NamedUsage>();
  const add = (attempts: any[]) => {
    const { toWrite } = planTotals([...stored.values()], attempts, { now: new Date(day + DAY_MS), rates: RATES });
    for (const each of toWrite) stored.set(each.name, each);
  };
  let day = Date.parse(monthsAgo(MONTHS_KEPT));
  for (; day < Date.parse(monthsAgo(-1)); day += DAY_MS) {
    const [startTime, time] = [day, day + DAY_MS / 2].map((each) => toTimestamp(new Date(each)));
    const attemptOf = (schedule?: string) => {
      // From a few core-minutes to a few hundred core-hours, with Spark's usual 1.4 GiB for each GiB of heap.
      const coreSeconds = Math.round(10 ** (2.5 + 3.5 * random.fraction()));
      const times = { startTime, time, observedTime: time };
      const submissionID = crypto.randomUUID();
      return { submissionID, schedule, ...times, coreSeconds, memoryGiBSeconds: coreSeconds * 5.5996, hasEnded: true };
    };
    add(schedules.map(attemptOf));
    if (day + DAY_MS >= Date.parse(monthsAgo(-1))) add([]);
  }
  return [...stored.values()].filter(({ spec }) => spec.month <= dayOf(now));
}

test("all that 100 busy namespaces keep takes under 20 MB, and the command and the page show it", async () => {
  const labels = { size: groupPrefix };
  const months = busyMonths(new Date());
  expect(months).toHaveLength(MONTHS_KEPT + 1);
  const client = await sandboxClient(groupPrefix);
  const writer: any = new TotalsWriter({ ...localRuntime().runtime, client }, RATES);
  const names = Array.from({ length: 100 }, () => unique("team"));
  await kubectl("delete", `${groupPrefix}-sparkuse`, "--all", `--namespace=${namespace}`);
  const portal = await portalFor({ selector: { matchLabels: labels } });
  try {
    for (const name of names) {
      await createNamespace(name, labels);
      await Promise.all(months.map((month) => writer.write(name, month)));
    }
    const path = pathOf(prefixedKind(SPARK_USAGE, client), {});
    const body = await text(await sandboxTransport().open({ method: "GET", path }));
    expect(body).toContain("managedFields");
    expect(body.length).toBeLessThan(20e6);

    const figures: Record<string, number> = { bytes: body.length };
    const timed = async <Result>(name: string, work: () => Promise<Result>) => {
      const start = performance.now();
      return work().finally(() => (figures[`${name}, ms`] = Math.round(performance.now() - start)));
    };
    const lines = async (...args: string[]) => {
      const { code, stdout } = await cli(["usage", `--group-prefix=${groupPrefix}`, "--output=csv", ...args]);
      expect(code).toBe(0);
      return stdout.trimEnd().split("\n").length - 1;
    };
    const all = `--from=${monthsAgo(MONTHS_KEPT)}`;
    expect(await timed("last month", () => lines(`--month=${monthsAgo(1)}`))).toBe(100);
    expect(await timed("everything", () => lines(all, "--by=month,schedule"))).toBe(100 * 21 * months.length);
    const page = await visit("/");
    await timed("page", () => page.goto(`${portal.origin}/usage?from=${monthsAgo(MONTHS_KEPT)}`));
    await timed("page again", () => page.reload());
    expect(await page.getByRole("table", { name: "By namespace" }).getByRole("link").count()).toBe(100);
    await page.goto(`${portal.origin}/usage`);
    expect(await seriousFaults(page, "usage-large")).toEqual([]);
    console.log(figures);
  } finally {
    portal.stop();
    await kubectl("delete", "namespace", `--selector=size=${groupPrefix}`, "--wait=false");
  }
}, 600_000);
