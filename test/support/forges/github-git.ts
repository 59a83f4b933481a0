import { spawn } from "node:child_process";
import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { PEOPLE, type Person } from "./driver.js";
import type { Repository } from "./github-repository.js";

/** Git over HTTP. As on GitHub, the token is the password or the user of Basic authentication, and nothing else is. */
export async function serveGit(
  repo: Repository,
  tokens: Record<Person, string>,
  request: IncomingMessage,
  response: ServerResponse,
) {
  const { authorization = "", ...headers } = request.headers;
  const [path = "", query = ""] = (request.url ?? "").split("?");
  const given = Buffer.from(/^basic (.+)/i.exec(authorization)?.[1] ?? "", "base64").toString();
  const who = PEOPLE.find((person) => given.split(":").includes(tokens[person]));
  const pushing = `${path}?${query}`.includes("git-receive-pack");
  const refuse = (status: number, text: string) =>
    response.writeHead(status, { "www-authenticate": 'Basic realm="GitHub"', "content-type": "text/plain" }).end(text);
  if (!who && (pushing || authorization || repo.isPrivate)) return refuse(401, "Invalid username or token.\n");
  if (pushing && who === "stranger") return refuse(403, "Permission to author/demo.git denied to stranger.\n");

  const input = await buffer(request);
  const env = {
    ...repo.env,
    GIT_PROJECT_ROOT: repo.root,
    GIT_HTTP_EXPORT_ALL: "1",
    GIT_PROTOCOL: headers["git-protocol"] as string,
    PATH_INFO: path.replace(/^(\/author\/demo)\//, "$1.git/"),
    QUERY_STRING: query,
    REQUEST_METHOD: request.method,
    REMOTE_USER: who,
    CONTENT_TYPE: headers["content-type"],
    HTTP_CONTENT_ENCODING: headers["content-encoding"],
  };
  const backend = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
  // It does not read a request that it refuses.
  backend.stdin.on("error", () => {}).end(input);
  const output = await buffer(backend.stdout);
  if (pushing && request.method === "POST") repo.followBranches();

  const split = output.indexOf("\r\n\r\n");
  const lines = output.subarray(0, split).toString().split("\r\n");
  const { Status = "200", ...rest } = Object.fromEntries(lines.map((line) => line.split(": ")));
  response.writeHead(Number.parseInt(Status, 10), rest).end(output.subarray(split + 4));
}
