// Nothing here touches the network: these decisions are made on names and addresses alone.
import { expect, test } from "vitest";
import { freshScope } from "../../../test/support/scope.js";
import type { Policy } from "../../types/policy.js";
import { decide } from "../gate.js";
import { checkAddresses } from "./hosts.js";

const rule = (host: string) => `WebFetch(domain:${host})`;

async function verdict(url: string, policy: Partial<Policy> = {}, granted: string[] = []) {
  return (await decide([{ kind: "fetch", url }], { ...freshScope({}, policy).scope, granted })).verdict;
}

test.each([
  ["example.com", "https://EXAMPLE.com.:8443/a", true],
  ["Example.COM.", "https://example.com", true],
  ["example.com", "https://www.example.com", false],
  ["example.com", "https://example.com.other.test", false],
  ["*.example.com", "https://a.b.example.com", true],
  ["*.example.com", "https://example.com", false],
  ["*.example.com", "https://badexample.com", false],
  ["example.*", "https://example.org", true],
  ["example.*", "https://example.other.test", false],
  ["bücher.test", "https://bücher.test", true],
  ["*", "https://example.com", true],
])("domain:%s covers %s: %s", async (host, url, covers) => {
  expect(await verdict(url, { allow: [[rule(host)]] })).toBe(covers ? "allow" : "ask");
  expect(await verdict(url, { allow: [["WebFetch"]], deny: [rule(host)] })).toBe(covers ? "deny" : "allow");
});

test("deny beats ask beats allow, and an approval answers only a question", async () => {
  const [url, rules] = ["https://example.com", [rule("example.com")]];
  expect(await verdict(url, { allow: [rules], ask: ["WebFetch"] })).toBe("ask");
  expect(await verdict(url, { ask: ["WebFetch"] }, rules)).toBe("allow");
  expect(await verdict(url, { ask: rules, deny: rules }, rules)).toBe("deny");
  expect(await verdict(url, { allow: [rules], tools: [["read"]] })).toBe("deny");
});

test.each(["example.com", "file:///etc/hosts", "https://me:word@example.com", "https://*.example.com"])(
  "%s is not fetched",
  async (url) => expect(await verdict(url, { allow: [["WebFetch"]] })).toBe("deny"),
);

test.each([
  ["http://127.0.0.1", "127.0.0.1"],
  ["http://2130706433", "127.0.0.1"],
  ["http://[0:0::1]", "::1"],
  ["http://[::1]", "[::1]"],
  ["http://app.localhost.", "app.localhost"],
])("%s needs a rule that names %s", async (url, host) => {
  const named = [rule(host)];
  expect(await verdict(url, { allow: [["WebFetch", rule("*"), rule("*.localhost")]] }, named)).toBe("deny");
  expect(await verdict(url, { allow: [["WebFetch"], named] })).toBe("deny");
  expect(await verdict(url, { allow: [named] })).toBe("allow");
});

test("a name passes only if all its addresses are public", async () => {
  const { scope } = freshScope();
  const open = ["93.184.215.14", "2606:2800::1", "64:ff9b::5db8:d70e"];
  const closed = [
    ...["0.0.0.0", "10.1.2.3", "100.64.0.1", "127.9.9.9", "169.254.1.1", "172.16.0.1", "192.168.0.1", "224.0.0.1"],
    ...["::", "::1", "::7f00:1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "fd00::1", "fe80::1"],
  ];
  await expect(checkAddresses("a.test", open, scope)).resolves.toBeUndefined();
  for (const address of closed) {
    await expect(checkAddresses("a.test", [...open, address], scope), address).rejects.toThrow("private network");
  }
});
