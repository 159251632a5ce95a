import { z } from "zod";
import { dnsLabel, flag, kubernetesType, objectName, text, textList, textMap } from "./fields";

export const ingressTlsSchema = z.strictObject({ hosts: textList, secretName: objectName }).partial();

export const gatewaySchema = z.strictObject({
  name: objectName.describe("Name of the Gateway."),
  namespace: dnsLabel.optional().describe("Its namespace. Default: that of each route."),
  sectionName: objectName.optional().describe("One of its listeners. Default: all."),
});

export const uiSettingsSchema = z.strictObject({
  service: flag.default(true).describe("Give each job a Service for its UI."),
  urlFormat: text.optional().describe("URL of each job's UI, with {{$appName}}, {{$appNamespace}} or {{$appId}}."),
  ingressClassName: objectName.optional().describe("Class of the Ingresses. Default: the cluster's."),
  gateway: gatewaySchema.optional().describe("Make HTTPRoutes on this Gateway, and no Ingresses."),
  tls: z.array(ingressTlsSchema).optional().describe("TLS of each job's Ingress, unless it has its own."),
  annotations: textMap.default({}).describe("Annotations of each route that has none of its own."),
  enforcedAnnotations: textMap.default({}).describe("Annotations of every route, which nothing can remove."),
  enforcedFilters: z.array(kubernetesType<object>()).default([]).describe("Filters of every HTTPRoute, likewise."),
  killEnabled: flag.default(true).describe("False takes the kill links off every job's UI, whatever the job sets."),
  allowSnippets: flag.default(false).describe("Let users' annotations carry proxy configuration."),
  allowSharedUrls: flag.default(false).describe("Let users claim a URL that is another's."),
});

export type IngressTls = z.output<typeof ingressTlsSchema>;
export type Gateway = z.output<typeof gatewaySchema>;
export type UiSettings = z.output<typeof uiSettingsSchema>;
