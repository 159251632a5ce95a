export { isRenewalDue, isSignedByOneOf, splitPem, type WebhookCertificateSpec } from "./inspect";
