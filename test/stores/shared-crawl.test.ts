import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { tlsServer } from "../support/network.ts";
import { describeWithRedis, freePort, startRedis } from "../support/redis.ts";
import { dragline, ROOT, startDragline, startNode, until } from "../support/run.ts";
import {
  anchors,
  answer,
  binaryTree,
  gapsOf,
  redirect,
  respond,
  scratchFolder,
  serve,
  slowly,
} from "../support/site.ts";

const DELAY_MS = 50;

/** Hosts of `size` pages each, which link to each other. */
async function web(hosts, size, latencyMs = 5) {
  const sites = [];
  const across = (number) => anchors(`${sites[number % hosts].origin}/${(number * 7) % size}`);
  for (let index = 1; index <= hosts; index++)
    sites.push(await serve(binaryTree(size, latencyMs, across), { host: `127.0.0.${index}` }));
  const seeds = sites.map((site) => `${site.origin}/0`);
  return {
    sites,
    seeds,
    urls: sites.flatMap((site) => Array.from({ length: size }, (_, number) => `${site.origin}/${number}`)).sort(),
    requests: () => sites.reduce((sum, site) => sum + site.pageHits().length, 0),
    args: (state, ...flags) => ["crawl", ...seeds, "--state", state, ...flags],
  };
}

/** A request is timed when this process reads it, which can be late. So single gaps get slack, and runs of them little. */
function expectPoliteness(sites) {
  for (const { hits } of sites) {
    const gaps = gapsOf(hits);
    expect(gaps.filter((gap) => gap < DELAY_MS / 2).length).toBeLessThanOrEqual(2);
    for (let index = 10; index < hits.length; index++)
      expect(hits[index].at - hits[index - 10].at).toBeGreaterThan(8 * DELAY_MS);
  }
}

const outputFiles = (count) => Array.from({ length: count }, () => join(scratchFolder(), "pages.txt"));
const linesOf = (...files) =>
  files.flatMap((file) => (existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : [])).sort();
const expectSuccess = async (...runs) => {
  for (const { status, stderr } of await Promise.all(runs)) expect(status, stderr).toBe(0);
};

describeWithRedis("a crawl shared through Redis", () => {
  const delay = ["--delay", `${DELAY_MS}ms`];

  it("is split among three processes, which fetch each page once and keep each host's delay", async () => {
    const [redis, { sites, urls, args, requests }, files] = [await startRedis(), await web(6, 70), outputFiles(3)];
    await expectSuccess(...files.map((file) => dragline(args(redis.url, ...delay, "--concurrency", "2", "-o", file))));
    expect(linesOf(...files)).toEqual(urls);
    expect(requests()).toBe(urls.length);
    expect(files.filter((file) => linesOf(file).length > 0).length).toBeGreaterThan(1);
    expectPoliteness(sites);
  });

  it("stops at exactly --max-pages, and carries on with a higher one", async () => {
    const [redis, { args, requests }, files] = [await startRedis(), await web(6, 100, 40), outputFiles(3)];
    for (const limit of [137, 250]) {
      const flags = ["--max-pages", `${limit}`, "--concurrency", "3"];
      await expectSuccess(...files.map((file) => dragline(args(redis.url, ...flags, "-o", file))));
      expect([linesOf(...files).length, new Set(linesOf(...files)).size, requests()]).toEqual([limit, limit, limit]);
    }
    expect((await dragline(args(redis.url))).stderr).toContain("already finished");
    expect(requests()).toBe(250);
  });

  it("stops at exactly --max-pages-per-site when the site spans hosts", async () => {
    const [redis, { seeds, requests }, files] = [await startRedis(), await web(6, 100, 40), outputFiles(3)];
    const portal = await serve({ "/": anchors(...seeds) }, { host: "127.0.0.9" });
    const flags = [
      ..."--scope any --allow-private --max-pages-per-site 150 --concurrency 3 --state".split(" "),
      redis.url,
    ];
    await expectSuccess(...files.map((file) => dragline(["crawl", portal.origin, ...flags, "-o", file])));
    expect([linesOf(...files).length, new Set(linesOf(...files)).size, requests()]).toEqual([150, 150, 149]);
  });

  it("follows links in every process to where a seed has redirected", async () => {
    const [redis, files] = [await startRedis(), outputFiles(3)];
    const subdomains = [..."abcdefghijkl"].map((name) => `http://${name}.new.localhost`);
    const routes = {
      "/old": slowly(1500, redirect("http://new.localhost/home")),
      "/home": anchors(...subdomains.map((origin) => `${origin}/first`)),
      "/first": anchors("/second"),
      "/second": "",
      // A process that is busy does not commit at once.
      "/busy": slowly(3000, ""),
    };
    const proxy = await serve((request, response) => answer(routes[new URL(request.url).pathname], request, response));
    const seeds = ["http://old.localhost/old", ...[..."abcdef"].map((name) => `http://${name}.localhost/busy`)];
    const flags = ["--scope", "domain", "--allow-private", "--ignore-robots", "--concurrency", "4"];
    const args = ["crawl", ...seeds, ...flags, "--proxy", proxy.origin, "--state", redis.url];
    await expectSuccess(...files.map((file) => dragline([...args, "-o", file])));
    expect(linesOf(...files).filter((url) => url.endsWith("/second"))).toEqual(
      subdomains.map((origin) => `${origin}/second`),
    );
  });

  it("loses no links when many seeds of one site land in different processes", async () => {
    const [redis, files] = [await startRedis(), outputFiles(3)];
    const names = Array.from({ length: 90 }, (_, index) => `site${index}`);
    const proxy = await serve((request, response) => {
      const { hostname, pathname } = new URL(request.url);
      const routes = { "/home": anchors(`http://a.${hostname}/first`), "/first": anchors("/second"), "/second": "" };
      answer(slowly(50, routes[pathname] ?? redirect(`http:/${pathname}.localhost/home`)), request, response);
    });
    const seeds = names.map((name) => `http://short.localhost/${name}`);
    const flags = ["--scope", "domain", "--allow-private", "--ignore-robots", "--concurrency", "4"];
    const args = ["crawl", ...seeds, ...flags, "--proxy", proxy.origin, "--state", redis.url];
    await expectSuccess(...files.map((file) => dragline([...args, "-o", file])));
    expect(linesOf(...files).filter((url) => url.endsWith("/second"))).toEqual(
      names.map((name) => `http://a.${name}.localhost/second`).sort(),
    );
  });

  it("has each record once after kills, when the killed command is run again", async () => {
    const [redis, { sites, urls, args, requests }, files] = [await startRedis(), await web(3, 60), outputFiles(2)];
    const worker = (file) => startDragline(args(`${redis.url}?lease=1`, ...delay, "-o", file));
    for (const step of [1, 30]) {
      const [doomed, goal] = [worker(files[0]), requests() + step];
      await until(() => requests() >= goal);
      doomed.child.kill("SIGKILL");
      await doomed.done;
      writeFileSync(files[0], "http://torn", { flag: "a" });
    }
    await expectSuccess(worker(files[1]).done);
    await expectSuccess(worker(files[0]).done);
    expect(linesOf(...files)).toEqual(urls);
    expectPoliteness(sites);
  });

  it("loses nothing and keeps the delay when a process is paused past its lease and woken", async () => {
    const [redis, { sites, urls, args, requests }, files] = [await startRedis(), await web(3, 70), outputFiles(2)];
    const worker = (file) => startDragline(args(`${redis.url}?lease=1`, ...delay, "-o", file));
    const paused = worker(files[0]);
    await until(() => requests() > 30);
    paused.child.kill("SIGSTOP");
    const [successor, goal] = [worker(files[1]), requests() + 30];
    await until(() => requests() > goal);
    paused.child.kill("SIGCONT");
    await expectSuccess(paused.done, successor.done);
    expect([...new Set(linesOf(...files))]).toEqual(urls);
    expectPoliteness(sites);
  });

  it("sends no request that was waiting in a callback or for robots.txt when its turn was lost", async () => {
    const redis = await startRedis("--appendonly", "yes");
    const failing = await serve({ "/robots.txt": respond(500) }, { host: "127.0.0.2" });
    const site = await serve({ "/": "home" });
    const program = `
      import { Crawler } from ${JSON.stringify(`${ROOT}dist/index.js`)};
      await new Crawler({ state: "${redis.url}" })
        .onRequest(() => (console.log("asked"), new Promise((go) => setTimeout(go, 500))))
        .run(["${site.origin}/", "${failing.origin}/"]);`;
    const run = startNode(["--input-type=module", "-e", program]);
    await until(() => run.output.stdout.includes("asked") && failing.hits.length > 0);
    await redis.kill();
    await sleep(2000);
    expect([site.paths(), failing.hits.length]).toEqual([[], 1]);
    await redis.start();
    await until(() => site.paths().length > 0 && failing.hits.length > 1);
  });

  it("waits while Redis restarts, says so, and carries on", async () => {
    const redis = await startRedis("--appendonly", "yes", "--appendfsync", "always", "--requirepass", "s3cret");
    const [{ sites, urls, args, requests }, files] = [await web(3, 50), outputFiles(2)];
    const state = `redis://:s3cret@127.0.0.1:${redis.port}/2?crawl=shop&lease=2`;
    const runs = files.map((file) => startDragline(args(state, ...delay, "-o", file)));
    await until(async () => requests() > 40 && linesOf(...files).length > 30);
    await redis.kill();
    await until(() => runs.every((run) => run.output.stderr.includes("waiting for Redis")));
    await redis.start();
    await expectSuccess(...runs.map((run) => run.done));
    expect([...new Set(linesOf(...files))]).toEqual(urls);
    expectPoliteness(sites);
    for (const { output } of runs) expect(output.stderr).toMatch(/^(?!.*s3cret).* is back/s);
  });

  it("exits on a second Ctrl-C while Redis is down, and fails if it comes back empty", async () => {
    const [redis, { args, requests }] = [await startRedis(), await web(2, 200)];
    const runs = [1, 2].map(() => startDragline(args(redis.url, ...delay)));
    await until(async () => requests() > 5 && (await redis.command("KEYS", "*:session:*")).length === 2);
    await redis.kill();
    runs[0].child.kill("SIGINT");
    await until(() => runs[0].output.stderr.includes("Ctrl-C again"));
    runs[0].child.kill("SIGINT");
    expect((await runs[0].done).status).toBe(130);
    await redis.start();
    expect(await runs[1].done).toMatchObject({ status: 1, stderr: expect.stringContaining("has lost all or part") });
  });

  it("lets a library program exit unaided, even one that aborts while Redis is down", async () => {
    const [redis, { seeds, urls }] = [await startRedis(), await web(2, 20)];
    const program = (options) => [
      "--input-type=module",
      "-e",
      `import { crawl } from ${JSON.stringify(`${ROOT}dist/index.js`)};
       const stop = new AbortController();
       process.on("SIGTERM", () => stop.abort());
       const options = { ...${JSON.stringify(options)}, signal: stop.signal };
       for await (const { url } of crawl(${JSON.stringify(seeds)}, options)) console.log(url);`,
    ];
    const whole = await startNode(program({ state: redis.url })).done;
    expect([whole.status, whole.lines.sort()]).toEqual([0, urls]);
    expect(await redis.command("KEYS", "*:session:*")).toEqual([]);

    const slow = startNode(program({ state: `${redis.url}?crawl=slow`, delayMs: 200 }));
    await until(() => slow.output.stdout);
    await redis.kill();
    await until(() => slow.output.stderr.includes("waiting for Redis"));
    slow.child.kill("SIGTERM");
    expect((await slow.done).stderr).toContain("cannot keep the crawl in Redis");
  });

  it("refuses a second writer of one file, and another scope or agent", async () => {
    const [redis, { args, urls }, [file]] = [await startRedis(), await web(1, 40), outputFiles(1)];
    const runs = await Promise.all([1, 2].map(() => dragline(args(redis.url, ...delay, "-o", file))));
    expect(runs.map((run) => run.status).sort()).toEqual([0, 2]);
    expect(linesOf(file)).toEqual(urls);
    for (const flags of [
      ["--scope", "path"],
      ["--user-agent", "other/1"],
    ])
      expect(await dragline(args(redis.url, ...flags))).toMatchObject({
        status: 2,
        stderr: expect.stringContaining(flags[0]),
      });
  });

  it.runIf(process.platform === "linux")("resumes a file whose writer's id has gone to another process", async () => {
    const [redis, { args, urls }, [file]] = [await startRedis(), await web(1, 20), outputFiles(1)];
    await expectSuccess(dragline(args(redis.url, "--max-pages", "5", "-o", file)));
    const values = "dragline:default:values";
    const key = (await redis.command("HKEYS", values)).find((name) => name.endsWith(file));
    const owner = JSON.parse(await redis.command("HGET", values, key));
    await redis.command("HSET", values, key, JSON.stringify({ ...owner, pid: process.pid }));
    await expectSuccess(dragline(args(redis.url, "--max-pages", "20", "-o", file)));
    expect(linesOf(file)).toEqual(urls);
  });

  it("works for a user who has only the crawl's keys, and no dangerous command", async () => {
    const [redis, { args, urls }] = [await startRedis(), await web(2, 5)];
    await redis.command("ACL", "SETUSER", "ann", "on", ">s3cret", "~dragline:*", "+@all", "-@dangerous");
    const run = await dragline(args(`redis://ann:s3cret@127.0.0.1:${redis.port}`, "--quiet"));
    expect([run.status, run.stderr, run.lines.sort()]).toEqual([0, "", urls]);
  });

  it("uses TLS for rediss://, and checks the certificate", async () => {
    const [{ args, urls }, { ca }, port] = [await web(2, 5), tlsServer(), await freePort()];
    const files = ["--tls-key-file", join(dirname(ca), "key"), "--tls-cert-file", ca];
    await startRedis("--tls-port", `${port}`, ...files, "--tls-auth-clients", "no", "--requirepass", "p@ss/word");
    const server = `:p%40ss%2Fword@127.0.0.1:${port}`;
    expect(await dragline(args(`rediss://${server}`))).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("NODE_EXTRA_CA_CERTS"),
    });
    const run = await dragline(args(`rediss://${server}`), { env: { NODE_EXTRA_CA_CERTS: ca } });
    expect([run.status, run.lines.sort()]).toEqual([0, urls]);
  });

  it("says in one line, without the password, why it cannot start", async () => {
    const [redis, { args, requests }] = [await startRedis("--requirepass", "right-s3cret"), await web(1, 1)];
    for (const [state, status, cause] of [
      [`redis://:s3cret@127.0.0.1:${await freePort()}`, 1, "ECONNREFUSED"],
      [`redis://:s3cret@127.0.0.1:${redis.port}`, 2, "password"],
      [redis.url, 2, "password"],
      [`redis://:right-s3cret@127.0.0.1:${redis.port}/99`, 1, "DB index"],
      [`valkey://:s3cret@127.0.0.1:${redis.port}`, 2, "redis://"],
    ]) {
      const run = await dragline(args(state));
      expect(run.stderr).toMatch(new RegExp(`^dragline: (?!.*s3cret).*${cause}.*\n$`));
      expect(run.status).toBe(status);
    }
    expect(requests()).toBe(0);
  });
});
