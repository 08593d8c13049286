import { execFileSync } from "node:child_process";
import dns from "node:dns";
import { createServer as createTlsServer } from "node:https";
import { isIP } from "node:net";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { readText, scratchFolder } from "./site.ts";

/**
 * Replaces this process's DNS until the test ends. `answer` gives a loopback address or an error code for a name.
 * Returns the names looked up.
 */
export function fakeDns(answer = (_name) => "127.0.0.1") {
  const names = [];
  const { lookup } = dns;
  const spy = vi.spyOn(dns, "lookup").mockImplementation((name, ...rest) => {
    if (isIP(name)) return lookup(name, ...rest);
    names.push(name);
    const address = answer(name);
    if (address.startsWith("127.")) process.nextTick(rest.at(-1), null, [{ address, family: 4 }]);
    else process.nextTick(rest.at(-1), Object.assign(new Error(address), { code: address }));
  });
  onTestFinished(() => spy.mockRestore());
  return names;
}

/** An HTTPS server with a new self-signed certificate, which is in the file `ca`. */
export function tlsServer(names = "IP:127.0.0.1") {
  const folder = scratchFolder();
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout key -out ca";
  execFileSync("openssl", [...request.split(" "), "-addext", `subjectAltName=${names}`], {
    cwd: folder,
    stdio: "pipe",
  });
  const server = createTlsServer({ key: readText(folder, "key"), cert: readText(folder, "ca") });
  return { server, ca: join(folder, "ca") };
}
