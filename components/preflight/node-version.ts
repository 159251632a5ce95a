// Each entry point imports this module first. On an older Node, the modules after it would fail with a stack trace.

const OLDEST = "22.19";

if (process.versions.node.localeCompare(OLDEST, "en", { numeric: true }) < 0) {
  process.stderr.write(
    `pulumi-spark-operator needs Node ${OLDEST} or later, and this is ${process.version}: upgrade Node\n`,
  );
  process.exit(1);
}
