import { expect, test } from "vitest";
import { fakeDns, tlsServer } from "../support/network.ts";
import { crawled, dragline } from "../support/run.ts";
import { anchors, serve } from "../support/site.ts";

test.each([
  ["an unknown authority", "IP:127.0.0.1", () => ({}), "tls"],
  ["an authority given as ca", "IP:127.0.0.1", (ca) => ({ ca }), undefined],
  ["another name, even with ca", "DNS:other.test", (ca) => ({ ca }), "tls"],
  ["anything, with insecure", "DNS:other.test", () => ({ insecure: true }), undefined],
])("a certificate of %s", async (_name, names, optionsWith, error) => {
  const { server, ca } = tlsServer(names);
  const site = await serve({ "/": "" }, { server });
  const { records } = await crawled(site.origin, { ignoreRobots: true, ...optionsWith(ca) });
  expect(records.map((record) => record.error)).toEqual([error]);
  expect(site.hits).toHaveLength(error ? 0 : 1);
});

test("the host's name is sent, and no Referer goes from HTTPS to HTTP", async () => {
  fakeDns();
  const plain = await serve({ "/": "" });
  const { server, ca } = tlsServer("DNS:shop.test");
  const names = new Set();
  server.on("secureConnection", (socket) => names.add(socket.servername));
  const { port } = await serve({ "/": anchors(`http://shop.test:${plain.port}/`) }, { server });
  await crawled(`shop.test:${port}`, { ca, scope: "domain" });
  expect([...names]).toEqual(["shop.test"]);
  expect(plain.pageHits().map((hit) => hit.headers.referer)).toEqual([undefined]);
});

test("when TLS fails on robots.txt, the user is told that it was TLS", async () => {
  const site = await serve({ "/": "" }, { server: tlsServer().server });
  expect(await dragline(["crawl", site.origin])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/TLS.*certificate/),
  });
});
