// The entry point of a member's process in a pane.

import { call, type Orders } from "../../runtime/backends/link.js";
import { messageOf } from "../../types/refusal.js";

const link = call(process.argv[2] ?? "");
const orders = await link.next<Orders>();
if (!orders) process.exit(1);
Object.assign(process.env, orders.options.env);
// The terminal may have started it in a folder that will not last.
process.chdir("/");

try {
  const { runMember } = await import("./member.js");
  await runMember(orders, link);
} catch (error) {
  await new Promise((written) => link.socket.end(`${JSON.stringify(messageOf(error))}\n`, () => written(null)));
}
process.exit();
