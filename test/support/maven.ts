import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

/** Where pods reach the test's own process. */
const NODE_ADDRESS = "10.244.0.1";

/** A zip file with no entry: its end record alone. */
const EMPTY_JAR = Buffer.concat([Buffer.from("PK\x05\x06"), Buffer.alloc(18)]);

/** A Maven repository that holds one empty package, and another that holds nothing. */
export async function serveMavenPackage(coordinates: string) {
  const [group, artifact, version] = coordinates.split(":");
  const stem = `/maven/${group.replaceAll(".", "/")}/${artifact}/${version}/${artifact}-${version}`;
  const pom = `<project><modelVersion>4.0.0</modelVersion>
    <groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version></project>`;
  const files = new Map([
    [`${stem}.pom`, Buffer.from(pom)],
    [`${stem}.jar`, EMPTY_JAR],
  ]);
  const server = createServer(({ url }, response) => {
    const file = files.get(url!);
    response.writeHead(file ? 200 : 404, { "content-length": file?.length ?? 0 }).end(file);
  });
  await once(server.listen(0, NODE_ADDRESS), "listening");
  const origin = `http://${NODE_ADDRESS}:${(server.address() as AddressInfo).port}`;
  return { url: `${origin}/maven`, emptyUrl: `${origin}/empty`, stop: () => server.close() };
}
