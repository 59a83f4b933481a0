import { expect, onTestFinished } from "vitest";
import { startServer } from "../../src/server/server.js";
import type { JobStatus } from "../../src/types/status.js";
import { cliProject, until } from "./cli.js";
import type { Script } from "./model.js";

export function apiClient(url: string, token?: string) {
  const request = (method: string, path: string, body?: unknown, headers: Record<string, string> = {}) =>
    fetch(`${url}/api/v1${path}`, {
      method,
      headers: { ...(token && { authorization: `Bearer ${token}` }), "content-type": "application/json", ...headers },
      body: JSON.stringify(body),
    });
  const ok = (method: string) => async (path: string, body?: unknown, headers?: Record<string, string>) => {
    const response = await request(method, path, body, headers);
    const text = await response.text();
    expect(response.ok, `${method} ${path}: ${text}`).toBe(true);
    return JSON.parse(text);
  };
  const get = ok("GET");

  return {
    ...{ url, token: token ?? "", request, get, post: ok("POST"), patch: ok("PATCH"), delete: ok("DELETE") },
    as: (other?: string) => apiClient(url, other),
    /** The status and the code of a request's problem document. */
    async refusal(...args: Parameters<typeof request>) {
      const response = await request(...args);
      expect(response.headers.get("content-type"), `${args[0]} ${args[1]}`).toBe("application/problem+json");
      return `${response.status} ${(await response.json()).code}`;
    },
    /** A job's record, once it has ended or paused. */
    settled: (id: string): Promise<JobStatus> =>
      until(async () => {
        const job = await get(`/jobs/${id}`);
        expect(job.endedAt ?? job.paused).not.toBeNull();
        return job;
      }),
  };
}

type ServerOptions = Partial<Parameters<typeof startServer>[0]>;

/** A project with a scripted model, and a server for it in this process. `serve` starts another on the same store. */
export async function serverProject(script: Script = {}, options: Parameters<typeof cliProject>[1] = {}) {
  const project = await cliProject(script, options);

  async function serve(more: ServerOptions = {}) {
    const server = await startServer({ dirs: [project.dir], env: project.env, ...more });
    onTestFinished(() => server.close());
    return { ...apiClient(server.url, await server.token()), server };
  }
  const api = await serve();

  async function person(role: string) {
    const { id, token } = await api.post("/users", { name: role, role });
    return { ...api.as(token), id };
  }
  return { ...project, api, serve, person };
}

/** The data of each server-sent event, as it arrives. */
export function listenTo<Data>(response: Response) {
  const items: Data[] = [];
  const leaving = new AbortController();
  let rest = "";
  const sink = new WritableStream<string>({
    write(text) {
      const lines = (rest + text).split("\n");
      rest = lines.pop() ?? "";
      items.push(...lines.filter((line) => line.startsWith("data: ")).map((line) => JSON.parse(line.slice(6))));
    },
  });
  const closed = response.body?.pipeThrough(new TextDecoderStream()).pipeTo(sink, leaving);
  closed?.catch(() => {});
  onTestFinished(() => leaving.abort());
  return { items, closed };
}
