import { parsePeriod, whyIncomplete } from "../../../../operator/core/totals";

const now = new Date("2028-03-15T23:30:00Z");

test.each([
  [{}, "2028-03-01", "2028-03-31"],
  [{ month: "2028-02" }, "2028-02-01", "2028-02-29"],
  [{ month: " 2027-2\r" }, "2027-02-01", "2027-02-28"],
  [{ from: "2027-12", to: "2028-01" }, "2027-12-01", "2028-01-31"],
  [{ from: "2028-3-1" }, "2028-03-01", "2028-03-15"],
  [{ from: "2028-03-02", to: "2028-03-02" }, "2028-03-02", "2028-03-02"],
])("%j is from %s to %s", (input, from, to) => expect(parsePeriod(input, now)).toEqual({ from, to }));

test.each([
  [{ month: "2028-13" }, /--month: "2028-13" is not a month/],
  [{ month: "2028-03-01" }, /--month: .* is not a month/],
  [{ month: "" }, /--month.* is not a month/],
  [{ from: "2027-02-29" }, /--from: "2027-02-29" is not a day/],
  [{ from: "2028-01", to: "03/04/2028" }, /--to: .* is not a day/],
  [{ to: "2028-01" }, /add --from/],
  [{ month: "2028-01", from: "2028-01" }, /leave one out/],
  [{ from: "2028-02", to: "2028-01" }, /is after the last day, 2028-01-31/],
])("%j is refused", (input, message) => expect(() => parsePeriod(input, now, "--")).toThrow(message));

test("a period that begins before the totals do says so", () => {
  const why = (from: string, since: string) => whyIncomplete({ from, to: "2028-03-31" }, since, now);
  expect(why("2028-03-01", "2028-03-04T10:00:00Z")).toMatch(/begin on 2028-03-04/);
  expect(why("2027-01-31", "2026-01-01T10:00:00Z")).toMatch(/before 2027-02/);
  expect(why("2027-02-01", "2026-01-01T10:00:00Z")).toBeUndefined();
});
