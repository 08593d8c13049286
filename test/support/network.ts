import { execFileSync } from "node:child_process";
import { createSocket } from "node:dgram";
import dns from "node:dns";
import { once } from "node:events";
import { createServer as createTlsServer } from "node:https";
import { isIP } from "node:net";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { readText, scratchFolder } from "./site.ts";

/**
 * Replaces this process's DNS until the test ends. `answer` gives a loopback address or an error code for a name, or a
 * promise of one.
 * Returns the names looked up.
 */
export function fakeDns(answer = (_name) => "127.0.0.1") {
  const names = [];
  const { lookup } = dns;
  const spy = vi.spyOn(dns, "lookup").mockImplementation((name, ...rest) => {
    if (isIP(name)) return lookup(name, ...rest);
    names.push(name);
    Promise.resolve(answer(name)).then((address) => {
      if (address.startsWith("127.")) rest.at(-1)(null, [{ address, family: 4 }]);
      else rest.at(-1)(Object.assign(new Error(address), { code: address }));
    });
  });
  onTestFinished(() => spy.mockRestore());
  return names;
}

/** Becomes this process's name server. A name's first label picks the reply's code; "found" gets 127.0.0.1. */
export async function nameServer() {
  const CODES = { found: 0, failing: 2, unknown: 3 };
  const labels = [];
  const socket = createSocket("udp4").on("message", (query, { port, address }) => {
    const label = query.toString("latin1", 13, 13 + query[12]);
    const question = query.subarray(12, query.indexOf(0, 12) + 5);
    const isFound = label === "found" && question.readUInt16BE(question.length - 4) === 1;
    const header = [query[0], query[1], 0x81, 0x80 | (CODES[label] ?? 3), 0, 1, 0, Number(isFound), 0, 0, 0, 0];
    const record = isFound ? [0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 60, 0, 4, 127, 0, 0, 1] : [];
    labels.push(label);
    socket.send(Buffer.from([...header, ...question, ...record]), port, address);
  });
  await once(socket.bind(0, "127.0.0.1"), "listening");
  const spy = vi.spyOn(dns, "getServers").mockReturnValue([`127.0.0.1:${socket.address().port}`]);
  onTestFinished(() => {
    spy.mockRestore();
    socket.close();
  });
  return labels;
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
