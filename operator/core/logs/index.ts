export {
  explainFailure,
  explainForbidden,
  explainRefusal,
  findExecutorRefusal,
  redactedTail,
  showsEventLog,
} from "./explain";
export { printedForms, redactCredentials, redactValues } from "./redact";
export { inlineSecretsOf, secretUsesOf, valuesSeenBy } from "./secret-values";
