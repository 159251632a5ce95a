import { ReviewQueue } from "../../../operator/webhook/review-queue";

test("a review waits for one of another namespace's flood, and not for all of it", async () => {
  const [queue, started] = [new ReviewQueue(), [] as string[]];
  const namespaces = ["flood", "flood", "flood", "quiet"];
  await Promise.all(namespaces.map((namespace) => queue.waitFor(namespace).then(() => started.push(namespace))));
  expect(started).toEqual(["flood", "quiet", "flood", "flood"]);
});
