import type { Cli } from "../cli.js";
import { type OpenFlags, projectDir } from "../open.js";
import { type Client, clientOf } from "./client.js";
import { connect } from "./server.js";

export interface Api extends Client {
  /** What a request that creates something should give as its `project`. With no server, it registers `--dir`. */
  project(): Promise<string | undefined>;
}

/** Calls the API on `--server`, or with none, in this process on the local store as its first owner. */
export async function withApi<T>(cli: Cli, flags: OpenFlags, use: (api: Api) => Promise<T>): Promise<T> {
  if (flags.server) return use({ ...connect(cli, flags.server), project: async () => flags.project });

  const { openLocalApi } = await import("../../server/local.js");
  const local = await openLocalApi({ dir: projectDir(flags), env: cli.env });
  try {
    return await use({ ...clientOf(local.send), project: async () => flags.project ?? local.project() });
  } finally {
    await local.close();
  }
}
