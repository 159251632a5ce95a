// client-node can load in-cluster credentials too, but it would triple the size of every bundle that runs in a pod.
import { readFile } from "node:fs/promises";
import { HttpsTransport } from "./transport";

const ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

/**
 * Returns a transport that authenticates as the pod's service account. It rereads the token, which the kubelet rotates.
 */
export function inClusterTransport(): HttpsTransport {
  const { KUBERNETES_SERVICE_HOST: host = "", KUBERNETES_SERVICE_PORT: port } = process.env;
  const server = `https://${host.includes(":") ? `[${host}]` : host}:${port}`;
  return new HttpsTransport({
    getCurrentCluster: () => ({ name: "own", server, skipTLSVerify: false }),
    async applyToHTTPSOptions(options) {
      const [ca, token] = await Promise.all(["ca.crt", "token"].map((name) => readFile(`${ACCOUNT}/${name}`, "utf8")));
      Object.assign(options, { ca, headers: { authorization: `Bearer ${token}` } });
    },
  });
}
