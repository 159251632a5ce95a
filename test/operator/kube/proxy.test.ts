import { proxyFor } from "../../../operator/kube/proxy";

// test/cluster/runtime/kubeconfigs.test.ts compares with kubectl. These are the names and addresses that the sandbox cannot reach.
test.each([
  ["api.example.com", "", true],
  ["api.example.com", "EXAMPLE.com", false],
  ["example.com", "example.com", false],
  ["example.com", ".example.com", true],
  ["example.com", "*.example.com", true],
  ["api.example.com", "*.example.com", false],
  ["badexample.com", "example.com", true],
  ["example.com", "example.com:443", false],
  ["example.com:6443", "example.com:443", true],
  ["example.com", ",:443,", true],
  ["example.com", "a, *", false],
  ["localhost:6443", "", false],
  ["127.0.0.2", "", false],
  ["[::1]", "", false],
  ["192.0.2.1", "2.1,192.0.3.0/24,192.0.2.0/99,::/0", true],
  ["[2001:db8::1]", "2001:db8::/32", false],
  ["[2001:db8::1]", "2001:db8:0::1", false],
  ["[2001:db8::1]:6443", "[2001:db8::1]:6443", false],
])("%s with NO_PROXY=%s is proxied: %s", (host, NO_PROXY, isProxied) =>
  expect(proxyFor({ server: `https://${host}` }, { HTTPS_PROXY: "proxy:3128", NO_PROXY })?.href).toBe(
    isProxied ? "http://proxy:3128/" : undefined,
  ),
);
