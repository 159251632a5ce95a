export { checkConnect, serverPodName, serverSpecHash, type BuiltConnect, type CheckedConnect } from "./build-connect";
export { decideClientPolicy, type Restriction } from "./client-policy";
