import * as pulumi from "@pulumi/pulumi";
import type { HistoryServerSpec } from "../operator/api/history-server/kind";
import { checkServer, parseServerSpec } from "../operator/core/history";
import { connect } from "../operator/kube/connect";
import { resolveBucket } from "../operator/kube/resolve-bucket";
import { onPlatform, placeOf, type DeepInput } from "./entry";
import { declareServer } from "./manifests/declared-server";
import { identityOf, orProblems, type ObjectSetArgs } from "./object-set-inputs";
import { DynamicResource } from "./providers/dynamic-resource";

const TYPE = "SparkHistoryServer";

export interface SparkHistoryServerArgs extends ObjectSetArgs {
  /** If any part of the spec is secret, its S3 keys and the values of all its overrides are treated as secret. */
  readonly spec: DeepInput<HistoryServerSpec>;
}

/** A history server. Its SparkHistoryServer custom resource tells the operator where applications write event logs. */
export class SparkHistoryServer extends DynamicResource {
  /** The URL of the first role group, if the server has a route. It is known at preview. */
  readonly url: pulumi.Output<string | undefined>;

  constructor(name: string, args: SparkHistoryServerArgs, opts?: pulumi.CustomResourceOptions) {
    const spec = pulumi.output(args.spec as pulumi.Input<object>);
    const { cluster, settings } = args.platform;
    const given = {
      ...placeOf(name, args),
      spec,
      isSecret: pulumi.isSecret(spec),
      // The cluster is read only once it has passed its checks, which explain a failure best.
      connection: cluster.checked.apply(() => cluster.connection),
    };
    const declared = pulumi.output(given).apply(({ spec: typed, isSecret, connection, ...metadata }) =>
      orProblems(async () => {
        const server = { groupPrefix: settings.groupPrefix, metadata, spec: parseServerSpec(typed) };
        const { warnings } = checkServer(server, settings);
        for (const warning of warnings) await pulumi.log.warn(`history server ${metadata.name}: ${warning}`);
        const client = await connect(connection, settings.groupPrefix);
        const resolved = await resolveBucket(client, server);
        return declareServer(server, resolved, { ...settings, hasSecrets: isSecret });
      }),
    );
    // Everything secret has been gathered under `secrets`, so the rest can be shown in the preview.
    const shown = pulumi.unsecret(declared);
    const { objects, secretName, only, problems } = shown;
    const hidden = shown.apply(({ secrets }) => secrets && pulumi.secret(secrets));
    const inputs = { ...identityOf(TYPE, name, args), objects, secrets: hidden, secretName, only, problems };
    super(TYPE, name, inputs, onPlatform(args, opts));
    this.url = shown.apply(({ url }) => url);
  }
}
