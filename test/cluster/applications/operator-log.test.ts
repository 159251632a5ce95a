import { POD } from "../../../operator/api/kinds";
import { Job, parkedSpec } from "../../support/applications";
import { eventually, operatorLog, sandboxClient, unique } from "../../support/cluster";

afterAll(Job.deleteAll);

test("an error in the operator's log has a stack with the names of its functions", async () => {
  const client = await sandboxClient();
  const name = unique("blocked");
  // A pod with the driver's name, which its finalizer keeps from going, makes each reconcile fail.
  const metadata = { namespace: "default", name: `${name}-driver`, finalizers: ["example.com/held"] };
  const spec = { schedulerName: "nobody", containers: [{ name: "none", image: "none" }] };
  await client.create(POD, { metadata, spec } as any);
  await client.delete(POD, metadata);
  try {
    await Job.create(parkedSpec(), { name });
    await eventually(async () => {
      const line = (await operatorLog()).split("\n").find((each) => each.includes(`"key":"default/${name}"`));
      expect(JSON.parse(line!)).toMatchObject({
        error: expect.stringContaining(`${name}-driver`),
        stack: expect.stringMatching(/at async ApplicationController\.\w+ \(operator\.js:\d+:\d+\)/),
      });
    });
  } finally {
    await client.mergePatch(POD, metadata, { metadata: { finalizers: null } });
  }
});
