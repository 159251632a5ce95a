// What a credential looks like, by its name and its value. Logs, reports, messages and warnings all ask here, directly
// or through credential-text.ts.
import { SPARK_REDACTION } from "./spark-properties";

const anyOf = (...patterns: string[]): RegExp => new RegExp(patterns.join("|"));

/** Matches the words of a name, as `wordsOf` gives them. */
const CREDENTIAL_WORDS = anyOf(
  String.raw`passw(or)?d(?!less)|pass\.?phrase|secret(?!ar)|credential|kubeconfig`,
  // A job that handles text has tokenizers and counts its tokens.
  String.raw`token(?!s|i[sz])|(access|api|auth|bearer|refresh)\.?tokens`,
  String.raw`(access|account|api|app|auth|client|encryption|keystore|license|master|private|shared|signing|ssh|subscription)\.?key`,
  String.raw`(^|\.)(pass|pwd|sig|signature|cookie|authorization|basic\.auth|auth\.user\.info)$|(^|\.)azure\.sas\.`,
);
/** The last word of a name whose value only says where a credential is, or how it is used. */
const DESCRIBING_WORD = anyOf(
  "(name|namespace|file|path|provider|type|endpoint|enabled)s?$",
  String.raw`\.(ref|dir|directory|location|store|url|uri|host|port|arn|region|scope|audience|issuer|env|var|prefix|regex)$`,
  String.raw`\.(class|impl|binding|manager|mechanism|mode|method|protocol|algorithm|format|version|policy|exclude|col|column)$`,
  String.raw`\.(count|length|size|limit|ratio|retries|timeout|interval|wait|duration|lifetime|ttl|expiry|expiration|ms|seconds)$`,
);
/** Names whose values name a Kubernetes Secret, another object, or a kind of credential. */
const REFERENCES = [
  /^spark\.kerberos\.renewal\.credentials$/,
  /^(exist|existing|admin|user|ca|tls)Secret$|pull[._-]?[sS]ecrets?$/i,
  /^spark\.kubernetes\.(\w+\.)?(secrets|secretKeyRef|tokenSecret|label|volumes|node\.selector)\./,
  /\/(auth|auth-tls|proxy-ssl|rolls-with)-secret$|\/agent-inject-/,
];
/** Hadoop's Azure connectors take a storage account's host name at the end of any property. */
const AZURE_ACCOUNT = /\.[^.]+\.(dfs|blob)\.core(\.[a-z]+){2}$/;

/** `${env.X}` in Hadoop, `${env:X}` in Spark, `$(X)` in Kubernetes, `$X` in a shell, and `{{x}}` in a template. */
const VARIABLE = /\$\{[\w.:]+\}|\$\(\w+\)|\$[A-Z][A-Z\d]*_\w+|\{\{[\w .$]+\}\}/g;
const NOT_A_CREDENTIAL = [
  /^((Bearer|Basic)?[ :]*|true|false|null|none|nil|undefined)$/i,
  /^(\[(secret|masked|hidden|redacted)\]|<\w*redacted>|\*+(\(redacted\))?)$/i,
  // A base64 key can start with a slash too, so a path must go on with a lower-case word.
  /^(file:\/{0,2}|local:\/\/|~|\.\.?)?\/[a-z.][-_.a-z]*(\/[-\w.@/]*)?$/,
  /^arn:aws[-\w:/]+$/,
  // A list of Java classes.
  /^(([a-z][a-z\d_]*\.){2,}[A-Z][\w$]*(,\s*|$))+$/,
];

const SPARK_REDACTS = new RegExp(SPARK_REDACTION, "i");

/** Gives `api.key` for each of `API_KEY`, `apiKey` and `--api-key`. */
function wordsOf(name: string): string {
  const spaced = name.replace(/([a-z\d])(?=[A-Z])/g, "$1 ").toLowerCase();
  return (spaced.match(/[a-z\d]+/g) ?? []).join(".");
}

/** Returns whether a name has to do with credentials at all. A value that is wrong for it may be the credential. */
export function mentionsCredential(name: string): boolean {
  return CREDENTIAL_WORDS.test(wordsOf(name));
}

/** Returns whether a key, variable or option holds a credential itself, and not its place or a setting about it. */
export function namesCredential(name: string): boolean {
  const words = wordsOf(name.replace(AZURE_ACCOUNT, ""));
  return CREDENTIAL_WORDS.test(words) && !DESCRIBING_WORD.test(words) && !REFERENCES.some((it) => it.test(name));
}

/** Returns whether a value gives nothing away under any name: a flag, a variable, a file's path, a class or a mask. */
export function isHarmless(value: string): boolean {
  const literal = value.replace(VARIABLE, "").trim();
  return NOT_A_CREDENTIAL.some((pattern) => pattern.test(literal));
}

/** Returns an argument that is an option such as `--password`, and so is the name of the next argument. */
export function optionIn(argument: unknown): string | undefined {
  return typeof argument === "string" && /^--?[\w.-]+$/.test(argument) ? argument : undefined;
}

/** Returns whether Spark hides a property's value by default. That is fewer credentials than `namesCredential` knows. */
export function isRedactedBySpark(name: string): boolean {
  return SPARK_REDACTS.test(name);
}
