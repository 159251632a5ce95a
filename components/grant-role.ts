import type { V1PolicyRule } from "@kubernetes/client-node";
import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import { installed } from "./manifests/metadata";

/** Without a namespace, the whole cluster. */
export interface Place {
  readonly name: string;
  readonly namespace?: string;
}

export interface Grant extends Place {
  readonly rules: V1PolicyRule[];
  readonly subjects: k8s.types.input.rbac.v1.Subject[];
}

/** A role and its binding, under one name. */
export function grantRole(id: string, { rules, subjects, ...place }: Grant, parent: pulumi.Resource): void {
  const { Role, RoleBinding, ClusterRole, ClusterRoleBinding } = k8s.rbac.v1;
  const metadata = installed(place);
  const role = new (place.namespace ? Role : ClusterRole)(id, { metadata, rules }, { parent });
  const roleRef = {
    apiGroup: "rbac.authorization.k8s.io",
    kind: place.namespace ? "Role" : "ClusterRole",
    name: place.name,
  };
  new (place.namespace ? RoleBinding : ClusterRoleBinding)(
    id,
    { metadata, roleRef, subjects },
    { parent, dependsOn: role },
  );
}
