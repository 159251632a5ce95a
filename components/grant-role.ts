import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import type { Prefixed } from "../operator/api/group-prefix";
import { argsOf } from "./manifests/metadata";
import { buildGrant, type Grant } from "./manifests/rbac";

export function grantRole(id: string, grant: Grant, parent: pulumi.Resource, install: Prefixed): void {
  const { Role, RoleBinding, ClusterRole, ClusterRoleBinding } = k8s.rbac.v1;
  const [role, binding] = buildGrant(grant);
  const dependsOn = new (grant.namespace ? Role : ClusterRole)(id, argsOf(role, install), { parent });
  new (grant.namespace ? RoleBinding : ClusterRoleBinding)(id, argsOf(binding, install), { parent, dependsOn });
}
