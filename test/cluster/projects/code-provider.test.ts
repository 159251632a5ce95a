// The calls that Pulumi makes after an interrupted `up`. stack-code.full.test.ts kills a real one.
import { readCode } from "../../../components/code/read-code";
import { codeProvider } from "../../../components/providers/code";
import { CONFIG_MAP } from "../../../operator/api/kinds";
import { createNamespace, kubectl, sandboxClient, unique } from "../../support/cluster";
import { writeFiles } from "../../support/files";

const provider = codeProvider as any;
const namespace = unique("code");
const inputsFor = (name: string) => ({
  ...readCode(writeFiles({ "main.py": "" }), "code"),
  cluster: { context: "sandbox" },
  user: { kind: "SparkApplication", name: "once" },
  namespace,
  name,
});

beforeAll(() => createNamespace(namespace));
afterAll(() => kubectl("delete", "namespace", namespace, "--wait=false"));

test("the late deletion of a replaced resource spares the ConfigMap that a revert has taken back", async () => {
  const [client, inputs] = [await sandboxClient(), inputsFor("reverted")];
  const [old, reverted] = [await provider.create(inputs), await provider.create(inputs)];
  expect(await provider.read(old.id, old.outs)).toEqual({ id: "" });
  await provider.delete(old.id, old.outs);
  expect(await provider.read(reverted.id, reverted.outs)).toEqual({ id: reverted.id, props: reverted.outs });
  await provider.delete(reverted.id, reverted.outs);
  expect(await client.get(CONFIG_MAP, inputs)).toBeUndefined();
});

test("an owner of declared code is a change, which an update undoes", async () => {
  const [client, inputs] = [await sandboxClient(), inputsFor("owned")];
  const { id, outs } = await provider.create(inputs);
  const { metadata } = await client.create(CONFIG_MAP, { metadata: { namespace, name: "owner" } });
  const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "owner", uid: metadata.uid }];
  await client.mergePatch(CONFIG_MAP, inputs, { metadata: { ownerReferences } });
  const { props } = await provider.read(id, outs);
  expect(await provider.diff(id, props, inputs)).toEqual({ changes: true, replaces: [] });
  const updated = await provider.update(id, props, inputs);
  expect((await client.get(CONFIG_MAP, inputs))!.metadata.ownerReferences).toBeUndefined();
  expect(await provider.diff(id, (await provider.read(id, updated.outs)).props, inputs)).toMatchObject({
    changes: false,
  });
});
