import fc from "fast-check";
import { planPruning } from "../../../../operator/core/runs/retention";
import { settingsFor } from "../../../support/config";
import { holds } from "../../../support/property";

const NOW = Date.parse("2026-06-30T00:00:00Z");
const HOUR_MS = 3_600_000;
const record = (hoursOld: number, logKiB = 0): any => ({
  metadata: { name: String(hoursOld), creationTimestamp: new Date(NOW - hoursOld * HOUR_MS).toISOString() },
  bytes: (100 + logKiB) * 1024,
  logBytes: logKiB * 1024,
});

function plan(records: any[], runRecords: object, namespaces = 1) {
  const { toDelete, toStrip, nextExpiry } = planPruning(records, settingsFor({ runRecords }).runRecords!, {
    namespaces,
    now: NOW,
  });
  const [deleted, stripped] = [toDelete, toStrip].map((list) => list.map(({ metadata }) => Number(metadata.name)));
  return { deleted, stripped, nextExpiry };
}

test("records go after a week, or beyond the count", () => {
  const records = [168, 1, 167].map((hours) => record(hours));
  expect(plan(records, {})).toEqual({ deleted: [168], stripped: [], nextExpiry: NOW + HOUR_MS });
  expect(plan(records, { maxPerNamespace: "1" }).deleted).toEqual([167, 168]);
});

test("the oldest tails go first, and records only when the namespace's share holds no more", () => {
  const records = [1, 2, 3].map((hours) => record(hours, 300));
  expect(plan(records, { maxTotalSize: "1Mi" })).toMatchObject({ deleted: [], stripped: [3] });
  expect(plan(records, { maxTotalSize: "1Mi" }, 4)).toMatchObject({ deleted: [3], stripped: [1, 2] });
});

test("what stays is within every bound, and is left alone the next time", () =>
  holds(
    fc.property(fc.array(fc.nat(400), { maxLength: 30 }), fc.integer({ min: 1, max: 9 }), (tails, namespaces) => {
      const limits = { maxTotalSize: "4Mi", maxPerNamespace: 12 };
      const { deleted, stripped } = plan(
        tails.map((tail, index) => record(index * 10, tail)),
        limits,
        namespaces,
      );
      const left = tails.flatMap((tail, index) =>
        deleted.includes(index * 10) ? [] : record(index * 10, stripped.includes(index * 10) ? 0 : tail),
      );
      expect(left.reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThanOrEqual(2 ** 22 / namespaces);
      expect(left.length).toBeLessThanOrEqual(12);
      expect(plan(left, limits, namespaces)).toMatchObject({ deleted: [], stripped: [] });
    }),
  ));
