import * as pulumi from "@pulumi/pulumi";
import { defaultNamespaceOf } from "../../../components/preflight/default-namespace";
import { settingsFor } from "../../support/config";

/** Resolves only if the Output is known. */
const valueOf = (output: pulumi.Output<string>) => new Promise((resolve) => output.apply(resolve));

test("while the cluster is unknown, the default namespace is known, and is the first job namespace", async () => {
  const connection = pulumi.output({ kubeconfig: pulumi.unknown }) as any;
  const namespace = defaultNamespaceOf("spark", connection, settingsFor({ jobNamespaces: ["b", "a"] }));
  expect(await valueOf(namespace)).toBe("b");
});

test("the default namespace is no secret, although the kubeconfig is", async () => {
  const connection = pulumi.output({ kubeconfig: pulumi.secret("unread") });
  const namespace = defaultNamespaceOf("spark", connection, settingsFor({ jobNamespaces: ["only"] }));
  expect(await valueOf(namespace)).toBe("only");
  expect(await pulumi.isSecret(namespace)).toBe(false);
});
