import { createHub } from "./hub";

const add = createHub();
addEventListener("connect", (event) => (event as MessageEvent).ports.forEach(add));
