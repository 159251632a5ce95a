import { eventually, kubectl } from "../../support/cluster";
import { applyExample, deleteExample } from "../../support/examples";

const RECORDS_PER_FILE = 3;

const range = (from: number, to: number) => Array.from({ length: to - from }, (_, index) => from + index);
const inDriver = (script: string) => kubectl("exec", "streaming-driver", "--", "sh", "-ec", script);
const jsonLines = (text: string) =>
  text.split("\n").flatMap((line) => (line.startsWith("{") ? [JSON.parse(line)] : []));

function sendFiles(from: number, to: number) {
  const commands = range(from, to).map((file) => {
    const records = range(file * RECORDS_PER_FILE, (file + 1) * RECORDS_PER_FILE).map((id) => `'{"id":${id}}'`);
    return `printf '%s\\n' ${records.join(" ")} >.new; mv .new ${file}.json`;
  });
  return inDriver(`cd /data/in; ${commands.join("; ")}`);
}

/** As Spark does, this reads only the files that the sink's log lists. A killed task may have left others. */
async function committedIds() {
  const entries = jsonLines(await inDriver(`for it in /data/out/_spark_metadata/[0-9]*; do cat "$it"; echo; done`));
  const files = entries.map(({ path }) => new URL(path).pathname);
  return jsonLines(await inDriver(`cat ${files.join(" ")}`))
    .map(({ id }) => id)
    .sort((a, b) => a - b);
}

const holdsFiles = (count: number) =>
  eventually(async () => expect(await committedIds()).toEqual(range(0, count * RECORDS_PER_FILE)), 240);

afterAll(() => deleteExample("streaming"));

// The sink compacts its log at the tenth batch, and committedIds reads no compacted log. So there are nine files.
test("a stream whose driver is deleted resumes from its checkpoint, and loses and doubles no record", async () => {
  const job = await applyExample("streaming");
  const before = await job.reaches("RUNNING");
  await eventually(() => sendFiles(0, 1), 240);
  await holdsFiles(1);
  await eventually(() => inDriver("test -e /data/checkpoint/commits/0"));
  // A run that started afresh would take the next file for batch 0, which the sink skips as already written.
  await inDriver("rm /data/in/0.json");

  await sendFiles(1, 8);
  await eventually(() => inDriver("test -e /data/checkpoint/offsets/1"));
  await kubectl("delete", "pod", "streaming-driver", "--now");
  await eventually(async () => {
    const { status } = await job.read();
    expect(status).toMatchObject({ applicationState: { state: "RUNNING" }, executionAttempts: 2 });
    expect(status!.submissionID).not.toBe(before.submissionID);
  });

  await sendFiles(8, 9);
  await holdsFiles(9);
  expect(await job.log()).toMatch(/Resuming at batch [1-8] /);
}, 900_000);
