import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { describeWithChromium } from "../support/browser.ts";
import { describeWithRedis, startRedis } from "../support/redis.ts";
import { startDragline, until } from "../support/run.ts";
import { sequence, serve, slowly } from "../support/site.ts";
import { scripted } from "./support.ts";

describeWithChromium("a rendered page", () => {
  describeWithRedis("in a shared crawl", () => {
    test("asks for nothing once its turn is lost, and is rendered afresh", async () => {
      const redis = await startRedis("--appendonly", "yes");
      const site = await serve({
        "/": scripted(`return await text("/first") + await text("/second")`),
        "/first": sequence(slowly(1000, "a"), "a"),
        "/second": "b",
      });
      const run = startDragline([
        "crawl",
        site.origin,
        "--render",
        "--with",
        "title",
        "--state",
        `${redis.url}?lease=2`,
      ]);
      await until(() => site.paths().includes("/first"));
      await redis.kill();
      await sleep(2000);
      expect(site.paths()).toEqual(["/", "/first"]);
      await redis.start();
      expect((await run.done).records()).toMatchObject([{ title: "ab" }]);
    });
  });
});
