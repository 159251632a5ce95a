import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const ADDRESS = "127.0.0.1:19090";

const annotation = (name: string) => `__meta_kubernetes_pod_annotation_prometheus_io_${name}`;

/** A Prometheus that finds the pods of these namespaces by their annotations, as its Helm chart does. */
export async function startPrometheus(namespaces: string[]) {
  const pods = {
    job_name: "pods",
    kubernetes_sd_configs: [
      { role: "pod", kubeconfig_file: process.env.KUBECONFIG, namespaces: { names: namespaces } },
    ],
    relabel_configs: [
      { source_labels: [annotation("scrape")], regex: "true", action: "keep" },
      { source_labels: [annotation("path")], regex: "(.+)", target_label: "__metrics_path__" },
      {
        source_labels: ["__meta_kubernetes_pod_ip", annotation("port")],
        regex: "(.+);(.+)",
        replacement: "$1:$2",
        target_label: "__address__",
      },
      { source_labels: ["__meta_kubernetes_pod_name"], target_label: "pod" },
    ],
  };
  const directory = mkdtempSync(join(process.env.SANDBOX_RUN_DIR!, "prometheus-"));
  const config = { global: { scrape_interval: "5s", scrape_timeout: "5s" }, scrape_configs: [pods] };
  writeFileSync(join(directory, "prometheus.yml"), JSON.stringify(config));
  const log = openSync(join(process.env.SANDBOX_RUN_DIR!, "logs/prometheus.log"), "w");
  const options = [`--web.listen-address=${ADDRESS}`];
  const server = spawn(process.env.PROMETHEUS!, options, { cwd: directory, stdio: ["ignore", log, log] });
  closeSync(log);
  await once(server, "spawn");
  const exit = once(server, "exit");
  return {
    /** The labels of each series that a PromQL expression gives. */
    async query(query: string): Promise<Record<string, string>[]> {
      const response = await fetch(`http://${ADDRESS}/api/v1/query?${new URLSearchParams({ query })}`);
      const { data, error } = (await response.json()) as any;
      if (error) throw new Error(error);
      return data.result.map(({ metric }: any) => metric);
    },
    async stop() {
      server.kill("SIGKILL");
      await exit;
      rmSync(directory, { recursive: true });
    },
  };
}
