import * as pulumi from "@pulumi/pulumi";
import { isDeepStrictEqual } from "node:util";
import { isRenewalDue } from "../../operator/core/certificates";
import { issueCertificate, type CertificateRequest, type KeyPair } from "../../operator/kube/issue-certificate";
import { DynamicResource, type Inputs } from "./dynamic-resource";

type Issued = CertificateRequest & KeyPair & { notAfter: string };

function termsOf({ commonName, lifetimeDays, dnsNames, issuer }: CertificateRequest): unknown {
  return [commonName, lifetimeDays, dnsNames, issuer?.certificate];
}

export const certificateProvider: pulumi.dynamic.ResourceProvider<CertificateRequest, Issued> = {
  create: async (inputs) => ({ id: inputs.commonName, outs: { ...inputs, ...(await issueCertificate(inputs)) } }),

  // When `changes` is unset, the Pulumi engine compares the inputs itself.
  diff: (id, olds) => Promise.resolve(isRenewalDue(olds, Date.now()) ? { changes: true } : {}),

  // A preview shows changed inputs as drift, so a due renewal is reported as an extra input.
  read(id, props) {
    const { certificate, privateKey, notAfter, ...inputs } = props!;
    const due = isRenewalDue(props!, Date.now()) && {
      inputs: { ...inputs, renewalIsDue: `it expires on ${notAfter}` },
    };
    return Promise.resolve({ id, props, ...(due as object) });
  },

  async update(id, olds, news) {
    // An update may change only the provider's code, which is no reason to replace the key.
    const isCurrent = isDeepStrictEqual(termsOf(olds), termsOf(news)) && !isRenewalDue(olds, Date.now());
    return { outs: isCurrent ? olds : { ...news, ...(await issueCertificate(news)) } };
  },
};

/** A private key and its certificate. Both are kept in the stack's state, where the key is encrypted. */
export class Certificate extends DynamicResource {
  declare readonly certificate: pulumi.Output<string>;
  declare readonly privateKey: pulumi.Output<string>;
  declare readonly notAfter: pulumi.Output<string>;

  constructor(name: string, args: Inputs<CertificateRequest>, opts?: pulumi.CustomResourceOptions) {
    const props = { ...args, certificate: undefined, privateKey: undefined, notAfter: undefined };
    const options = pulumi.mergeOptions(opts, { additionalSecretOutputs: ["privateKey"] });
    super("Certificate", name, props, options);
  }
}
