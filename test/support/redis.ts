import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Redis } from "ioredis";
import { describe, onTestFinished } from "vitest";

/** Set REDIS_SERVER to test with another program, such as valkey-server. */
const PROGRAM = process.env.REDIS_SERVER ?? "redis-server";
const isInstalled = !spawnSync(PROGRAM, ["--version"]).error;

/** A suite that needs Redis. Without it the suite is skipped and says so, except in CI, where it fails. */
export function describeWithRedis(name, suite) {
  if (isInstalled || process.env.CI) return describe(name, suite);
  console.warn(`Skipped "${name}": ${PROGRAM} is not installed.`);
  return describe.skip(name, suite);
}

export async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

/** Runs a server on a loopback port until the test ends. It can be killed, and started again on the same files. */
export async function startRedis(...flags) {
  const port = await freePort();
  const folder = mkdtempSync(join(tmpdir(), "dragline-redis-"));
  let child: ChildProcess;
  const server = {
    port,
    url: `redis://127.0.0.1:${port}`,
    async start() {
      child = spawn(PROGRAM, ["--port", `${port}`, "--bind", "127.0.0.1", "--save", "", "--dir", folder, ...flags]);
      await new Promise((ready, fail) => {
        child.on("error", fail).on("exit", () => fail(new Error(`${PROGRAM} did not start`)));
        child.stdout.on("data", (text) => /ready to accept/i.test(text) && ready());
      });
    },
    async kill() {
      if (child.kill("SIGKILL")) await once(child, "exit");
    },
    async command(...args) {
      const client = new Redis(port, "127.0.0.1");
      return client.call(...args).finally(() => client.disconnect());
    },
  };
  onTestFinished(async () => {
    await server.kill();
    rmSync(folder, { recursive: true, force: true });
  });
  await server.start();
  return server;
}
