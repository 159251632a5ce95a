import { Turns } from "../../../operator/webhook/turns";

test("a review waits for one of another namespace's flood, and not for all of it", async () => {
  const [turns, started] = [new Turns(), [] as string[]];
  const namespaces = ["flood", "flood", "flood", "quiet"];
  await Promise.all(namespaces.map((namespace) => turns.waitFor(namespace).then(() => started.push(namespace))));
  expect(started).toEqual(["flood", "quiet", "flood", "flood"]);
});
