import type { ObjectRef } from "../kube/client";

export function keyOf({ namespace = "", name }: ObjectRef): string {
  return `${namespace}/${name}`;
}

export function refOf(key: string): Required<ObjectRef> {
  const [namespace, name] = key.split("/") as [string, string];
  return { namespace, name };
}
