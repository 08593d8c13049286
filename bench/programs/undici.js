// The least that a program can do to get one page.
import { request } from "undici";

const { body } = await request(process.argv[2]);
await body.text();
