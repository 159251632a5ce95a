import { eventually, kubectl } from "../../support/cluster";
import { followJobInPortal } from "../../support/portal-journey";
import { stackFile, up } from "../../support/pulumi";

afterAll(() => up());

test("a user follows a job on Spark 3.5 through the portal's Ingress", () => followJobInPortal("3.5.5"), 600_000);

describe("with a Gateway, and no route or UI Service but the portal's", () => {
  beforeAll(async () => {
    const eventLog = { enabled: true, accessModes: ["ReadWriteOnce"] };
    const spec = { image: { repository: "localhost/spark", tag: "4.1.2" }, sparkHistory: { config: { eventLog } } };
    const ui = { service: false, gateway: { name: "sandbox", namespace: "kube-system" } };
    await up(stackFile({ ui, historyServers: { main: { spec } } }));
    const routes = await kubectl("get", "ingresses,httproutes", "--namespace=spark-operator", "--output=name");
    expect(routes).toBe("httproute.gateway.networking.k8s.io/spark-operator-portal\n");
    await eventually(async () => expect((await fetch("http://localhost:14040/spark/")).status).toBe(200));
  });

  test.each(["3.5.5", "4.1.2"])("a user follows a job on Spark %s", followJobInPortal, 600_000);
});
