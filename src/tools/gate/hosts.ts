import { isIP } from "node:net";
import { hostPattern, parseRule } from "../../config/rule.js";
import { Refusal } from "../../types/refusal.js";
import { head, literally } from "../../types/text.js";
import { ALLOW, ask, type Decision, deniedByRule, deny, isSpared, type Standing } from "./decision.js";

/** Refuses what is not a plain web address. */
export function webUrl(text: string, base?: URL): URL {
  const url = URL.parse(text, base?.href);
  // A host may hold a star, which in the rule that an approval grants would match other hosts.
  if (!url || !/^https?:$/.test(url.protocol) || !/^([\w-][\w.-]*|\[.+\])$/.test(url.hostname)) {
    throw new Refusal("bad_url", `${JSON.stringify(head(text, 200))} is not a whole http or https URL.`);
  }
  if (url.username || url.password) throw new Refusal("bad_url", "A URL may not hold a user's name or a password.");
  return url;
}

/** As rules spell it: with no final dot, and no brackets around an IPv6 address. */
export function hostOf({ hostname }: URL): string {
  return hostname.replace(/^\[|\]$|\.+$/g, "");
}

/** What can be told without the network. A name is not resolved before this allows it, since a lookup can leak data. */
export async function decideFetch(url: URL, scope: Standing): Promise<Decision> {
  const host = hostOf(url);
  const covers = (rule: string): boolean => matches(patternOf(rule), host);
  const denying = scope.policy.deny.find(covers);
  if (denying) return deniedByRule(denying, `fetching from ${host}`);
  const isPrivate = isIP(host) ? !(await isPublic(host)) : /(^|\.)localhost$/.test(host);
  if (isPrivate && !isNamed(host, scope)) return deny(notPublic(host));

  const like = [`WebFetch(domain:${host})`];
  const lasts = "An approval holds for that host until the job ends.";
  const asking = scope.policy.ask.find(covers);
  if (asking && !scope.granted.some(covers)) {
    return ask(`The rule ${asking} asks before fetching from ${host}. ${lasts}`, like);
  }
  if (isSpared(scope, (rules) => rules.some(covers))) return ALLOW;
  return ask(`No rule allows fetching from ${host}. ${lasts}`, like);
}

/** Refuses a name that leads to this machine or a private network, unless a rule names it. */
export async function checkAddresses(host: string, addresses: string[], scope: Standing): Promise<void> {
  if (isNamed(host, scope)) return;
  for (const address of addresses) {
    if (!(await isPublic(address))) throw new Refusal("not_allowed", notPublic(host));
  }
}

function notPublic(host: string): string {
  return `${host} is on this machine or a private network. Only the rule WebFetch(domain:${host}) under permissions.allow opens it, and no approval does. Go on without it, or report that the task needs it.`;
}

/** Neither a wildcard nor an approval counts: whoever gave one could not see where a name leads. */
export function isNamed(host: string, { policy: { allow } }: Standing): boolean {
  return allow.length > 0 && allow.every((rules) => rules.some((rule) => patternOf(rule) === host));
}

async function isPublic(address: string): Promise<boolean> {
  const { default: ip } = await import("ipaddr.js");
  const parsed = ip.process(address);
  // On a network with only IPv6, an IPv4 host's address stands in the last four bytes.
  if (parsed.range() === "rfc6052") return isPublic(parsed.toByteArray().slice(-4).join("."));
  return parsed.range() === "unicast" && (parsed.kind() === "ipv4" || parsed.match(ip.parseCIDR("2000::/3")));
}

function patternOf(rule: string): string | null {
  const { tool, specifier } = parseRule(rule);
  return tool === "WebFetch" ? hostPattern(specifier ?? "*") : null;
}

/** A leading `*.` stands for subdomains at any depth. Any other star stays between two dots. */
function matches(pattern: string | null, host: string): boolean {
  if (pattern === null || pattern === "*") return pattern === "*";
  const rest = pattern.replace(/^\*\./, "");
  return new RegExp(`^${rest === pattern ? "" : ".+\\."}${rest.split(/\*+/).map(literally).join("[^.]*")}$`).test(host);
}
