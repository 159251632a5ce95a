import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { parse, stringify } from "yaml";
import { eventually, run, succeeded } from "./cluster";

const RUN = process.env.SANDBOX_RUN_DIR!;

/** A second real control plane inside the sandbox, with no node. Its kubeconfig has the contexts sandbox and second. */
export async function startSecondCluster() {
  const directory = mkdtempSync(`${RUN}/second-`);
  const kubeconfig = `${directory}/kubeconfig`;
  const config = parse(readFileSync(process.env.KUBECONFIG!, "utf8"));
  const cluster = { ...config.clusters[0].cluster, server: "https://10.244.0.1:6444" };
  config.clusters.push({ name: "second", cluster });
  config.contexts.push({ name: "second", context: { ...config.contexts[0].context, cluster: "second" } });
  writeFileSync(kubeconfig, stringify({ ...config, "current-context": "second" }));

  const bin = dirname(realpathSync(`${RUN}/kubectl`));
  const start = (name: string, flags: string) =>
    spawn(`${bin}/${name}`, flags.trim().split(/\s+/), { cwd: RUN, stdio: "ignore" });
  const kubectl = async (...args: string[]) =>
    succeeded(await run("kubectl", [`--kubeconfig=${kubeconfig}`, ...args])).stdout;
  // It shares the sandbox's etcd, under a prefix of its own, and its certificates.
  const services = [
    start(
      "kube-apiserver",
      `--secure-port=6444 --advertise-address=10.244.0.1 --service-cluster-ip-range=10.97.0.0/16 --authorization-mode=RBAC
      --etcd-servers=http://127.0.0.1:2379 --etcd-prefix=${directory} --feature-gates=WatchList=false --client-ca-file=pki/ca.crt
      --tls-cert-file=pki/apiserver.crt --tls-private-key-file=pki/apiserver.key --service-account-issuer=https://second.example
      --service-account-key-file=pki/sa.pub --service-account-signing-key-file=pki/sa.key`,
    ),
  ];
  await eventually(() => kubectl("get", "--raw=/readyz"));
  const controllers = "deployment,replicaset,namespace,garbagecollector,pvc-protection";
  services.push(
    start(
      "kube-controller-manager",
      `--kubeconfig=${kubeconfig} --leader-elect=false --secure-port=0 --controllers=${controllers}`,
    ),
  );

  const stop = () => Promise.all(services.map((service) => (service.kill("SIGKILL"), once(service, "exit"))));
  return { directory, kubeconfig, cluster, kubectl, stop };
}
