export { DAY_MS, isRenewalDue, isSignedByOneOf, splitPem, type WebhookCertificateSpec } from "./inspect";
