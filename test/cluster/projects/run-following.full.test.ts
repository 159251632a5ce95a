// `spark-operator run` on a terminal, through retries and a dead node, and with more output than a node keeps.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { addAbortSignal, PassThrough } from "node:stream";
import { POD } from "../../../operator/api/kinds";
import { FOR_EVER, tinySpec, type Job } from "../../support/applications";
import { cli, startCli } from "../../support/cli";
import { eventually, kubectl, run, sandboxClient } from "../../support/cluster";
import { writeFiles } from "../../support/files";
import { commandLine, useFollowedRuns } from "../../support/followed-runs";
import { sandboxTransport } from "../../support/local-operator";

const runs = useFollowedRuns();
const { namespace } = runs;

/** A driver's script that waits until `release` lets it go on. */
const GATE = "touch /tmp/gate; while [ -e /tmp/gate ]; do sleep 0.1; done";
const inDriver = (job: Job, ...command: string[]) =>
  kubectl("exec", `--namespace=${namespace}`, `${job.name}-driver`, "--", ...command);
const release = (job: Job) => eventually(() => inDriver(job, "rm", "/tmp/gate"));

/** Prints numbered lines of 1,000 bytes. */
const lines = (from: number, to: number) => `awk 'BEGIN { for (n = ${from}; n <= ${to}; n++) printf "%-999d\\n", n }'`;

/** Returns the runs of consecutive numbers at the start of the lines. */
function rangesIn(text: string) {
  const numbers = text.trimEnd().split("\n").map(Number);
  const starts = numbers.filter((n, index) => n !== numbers[index - 1] + 1);
  const ends = numbers.filter((n, index) => n !== numbers[index + 1] - 1);
  return starts.map((start, index) => `${start}-${ends[index]}`).join(" ");
}

/** Lets the driver print up to its next gate, and waits until the node no longer serves the line `first`. */
async function releaseAndRotate(job: Job, first: number) {
  await release(job);
  await eventually(() => inDriver(job, "test", "-e", "/tmp/gate"));
  await eventually(async () => {
    const start = await kubectl("logs", `--namespace=${namespace}`, `${job.name}-driver`, "--limit-bytes=9");
    expect(Number(start || Infinity)).toBeGreaterThan(first);
  });
}

function onTerminal(command: string) {
  const child = spawn("python3", ["test/support/terminal.py", "bash", "-c", command]);
  const terminal = {
    text: "",
    hangUp: () => child.stdin.write("\n"),
    code: once(child, "close").then(([code]) => code),
  };
  child.stdout.setEncoding("utf8").on("data", (chunk) => (terminal.text += chunk));
  return terminal;
}

/** Returns the rows that a terminal shows. Only what follows the last erasure of a row is left of it. */
const rowsOf = (text: string) =>
  text.split("\r\n").map((row) => row.split("\r\x1b[K").at(-1)!.replaceAll("\x1b[?7l", "").replaceAll("\x1b[?7h", ""));

describe("on a terminal", () => {
  test.concurrent("one progress line follows the job, and leaves no trace in the output", async () => {
    const stage = "echo $(date '+%y/%m/%d %T') INFO TaskSchedulerImpl: Adding task set 7.0 with 4 tasks";
    const { job, args } = runs.plan(`echo one; ${stage}; ${GATE}; echo two; sleep 1; printf three`);
    const terminal = onTerminal(commandLine(args));
    await eventually(() => expect(rowsOf(terminal.text).at(-1)).toMatch(/^\[\w+\] Running, stage 7: 0\/4 tasks$/));
    await release(job);
    expect([await terminal.code, ...rowsOf(terminal.text)]).toEqual([
      0,
      expect.stringMatching(/^Sending /),
      `Submitted ${namespace}/${job.name}`,
      ...["one", "two", "three"],
      expect.stringMatching(/^\S+ completed in \w+$/),
      "",
    ]);
  });

  test.concurrent("there is no progress line if another program prints the output", async () => {
    const terminal = onTerminal(`${commandLine(runs.plan("echo one; sleep 1").args)} | cat`);
    expect(await terminal.code).toBe(0);
    expect([terminal.text.includes("\x1b"), rowsOf(terminal.text)]).toEqual([false, expect.arrayContaining(["one"])]);
  });

  test.concurrent("closing it stops the job", async () => {
    const { job, args } = runs.plan(`echo ready; ${FOR_EVER}`);
    const terminal = onTerminal(`exec ${commandLine(args)}`);
    await eventually(() => expect(terminal.text).toContain("ready\r\n"));
    terminal.hangUp();
    expect([await terminal.code, await job.read()]).toEqual([129, undefined]);
  });

  test.concurrent("closing it spares a job whose output goes to a file", async () => {
    const { job, args } = runs.plan(`${GATE}; echo one; exit 3`);
    const file = `${writeFiles({})}/output`;
    const terminal = onTerminal(`exec ${commandLine(args)} > ${file}`);
    await eventually(() => expect(terminal.text).toContain("] Running"));
    terminal.hangUp();
    await release(job);
    expect([await terminal.code, readFileSync(file, "utf8")]).toEqual([3, "one\n"]);
  });
});

describe("attempts", () => {
  test.concurrent("each retry's output is shown, after why the attempt before it failed", async () => {
    const { args } = runs.plan("printf try; exit 4");
    const { code, stdout, stderr } = await cli([...args, "--retries=1"]);
    expect([code, stdout, stderr.match(/^(Attempt|Starting|run-).*/gm)]).toEqual([
      4,
      "try\ntry",
      [
        expect.stringMatching(/^Attempt 1 failed \(Program\): .*exited with code 4$/),
        "Starting attempt 2",
        expect.stringMatching(/^run-\w+ failed \(Program\): .*exited with code 4$/),
      ],
    ]);
  });

  test.concurrent("a disrupted attempt is reported, and the job's result is its retry's", async () => {
    const restartPolicy = { type: "OnFailure", onDisruptionRetries: 1, onFailureRetryInterval: 1 };
    const { job, args } = runs.plan(`echo try; ${GATE}`, { restartPolicy });
    const { text, result } = startCli(args);
    await eventually(() => expect(text.stdout).toBe("try\n"));
    await kubectl("delete", "pod", `--namespace=${namespace}`, `${job.name}-driver`, "--wait=false");
    await eventually(() => expect(text.stdout).toBe("try\ntry\n"));
    await release(job);
    expect(await result).toMatchObject({ code: 0, stderr: expect.stringContaining("Attempt 1 failed (Disruption)") });
  });

  test.concurrent("a failure is reported although the log's stream never ends, as on a lost node", async () => {
    const job = await runs.createJob(tinySpec(`echo one; ${FOR_EVER}`));
    const transport = sandboxTransport();
    const open = async (request: any): Promise<any> => {
      const response = await transport.open(request);
      if (!request.query?.follow) return response;
      return response
        .on("error", () => undefined)
        .pipe(addAbortSignal(request.signal, new PassThrough()), { end: false });
    };
    const { text, exitCode } = await runs.followOver({ open }, job);
    await eventually(() => expect(text.stdout).toBe("one\n"));
    await (await sandboxClient()).forceDelete(POD, (await job.driver())!.metadata);
    expect(await exitCode).toBe(1);
  });

  test.concurrent("a command that is killed before it sends the code leaves no job", async () => {
    const { job, args } = runs.plan(FOR_EVER, { suspend: true });
    await cli([...args, "--detach"]);
    await kubectl("delete", "configmap", `--namespace=${namespace}`, (await job.read()).spec.codeConfigMap!);
    await eventually(async () => expect(await job.read()).toBeUndefined());
  });
});

describe("a failure", () => {
  test.concurrent("for lack of memory names the flag that gives more", async () => {
    const traceback = 'Traceback (most recent call last):\\n  File "main.py", line 1, in <module>\\nMemoryError\\n';
    expect(await cli(runs.plan(`printf '${traceback}'; exit 1`).args)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("failed (OutOfMemory): raise --conf spark.driver.memoryOverhead=…"),
    });
  });

  test.concurrent("to install the requirements follows a notice of them, and names --no-requirements", async () => {
    // pip's retries at a closed port of the pod last long enough for the status to show the install.
    const file = `${writeFiles({ "requirements.txt": "-i http://localhost:9\nabsent\n" })}/requirements.txt`;
    const { args } = runs.plan("true", { image: "localhost/spark:4.1.2", driver: { memory: "512m" } });
    expect(await cli([...args, `--requirements=${file}`, "--env=PIP_RETRIES=6"])).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(
        /Waiting for the driver: installing absent.*\n\S+ failed \(Dependencies\): [^]*add --no-requirements\n$/,
      ),
    });
  });
});

describe("much output", () => {
  test("a reader that sleeps while the node rotates the log several times gets every line", async () => {
    const firsts = [2, 24_002, 48_002, 72_002];
    const { job, args } = runs.plan(
      [lines(1, 1), ...firsts.map((n) => lines(n, n + 23_999)), "true"].join(`; ${GATE}; `),
    );
    const { child, text, result } = startCli(args);
    await eventually(() => expect(text.stdout).not.toBe(""));
    child.stdout.pause();
    for (const first of firsts) await releaseAndRotate(job, first);
    await release(job);
    await job.reaches("COMPLETED");
    child.stdout.resume();
    const { code, stdout } = await result;
    expect([code, rangesIn(stdout)]).toEqual([0, "1-96001"]);
  });

  test("a stream that lags through two rotations loses nothing", async () => {
    const script = `${lines(1, 40_000)}; ${GATE}; ${lines(40_001, 60_000)}; ${GATE}; ${lines(60_001, 60_010)}; ${GATE}`;
    const job = await runs.createJob(tinySpec(`${GATE}; ${script}`));
    const [transport, slow] = [sandboxTransport(), new PassThrough()];
    let first: any;
    const open = async (request: any): Promise<any> => {
      const response = await transport.open(request);
      if (!request.query?.follow || first) return response;
      first = response;
      return slow;
    };
    const { text, exitCode } = await runs.followOver({ open }, job);
    await eventually(() => expect(first).toBeDefined());
    // A few bytes at a time, so that the stream is slow and not silent.
    const trickle = setInterval(() => slow.write(first.read(1) ?? ""), 200);
    for (const line of [1, 40_001]) await releaseAndRotate(job, line);
    await release(job);
    clearInterval(trickle);
    first.pipe(slow);
    await eventually(() => expect(text.stdout.slice(-1000)).toMatch(/^60010 /));
    await release(job);
    expect([await exitCode, rangesIn(text.stdout)]).toEqual([0, "1-60010"]);
  });

  test("lines that the node dropped while the command was stopped give a notice and exit code 74", async () => {
    const { job, args } = runs.plan(
      `${lines(1, 1)}; ${GATE}; ${lines(2, 60_000)}; ${GATE}; ${lines(60_001, 80_000)}; ${GATE}; ${lines(80_001, 80_010)}`,
    );
    const { child, text, result } = startCli(args);
    await eventually(() => expect(text.stdout).not.toBe(""));
    child.kill("SIGSTOP");
    for (const first of [2, 60_001]) await releaseAndRotate(job, first);
    await release(job);
    await job.reaches("COMPLETED");
    child.kill("SIGCONT");
    const { code, stdout, stderr } = await result;
    expect([code, rangesIn(stdout)]).toEqual([74, expect.stringMatching(/^1-\d+ .*-80010$/)]);
    expect(stderr).toContain("Some output may be missing: the node rotated the driver's log");
  });

  test("a line of 20 MB arrives whole", async () => {
    const { args } = runs.plan("sleep 3; head -c 20000000 /dev/zero | tr '\\0' x; echo; echo end");
    const { code, stdout } = await run("bash", ["-c", commandLine(args)]);
    expect([code, stdout.length, stdout.replace(/^x+/, "")]).toEqual([0, 20_000_005, "\nend\n"]);
  });
});
