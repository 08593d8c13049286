// Logs in to the demo shop, then goes from a list to each of its details: npx jiti examples/login.ts URL
import { Crawler } from "dragline";

type Listed = { date: string };
type Order = Listed & { title: string | null; total: string | null };

const crawler = new Crawler<Order, Listed>()
  // The form's hidden token is sent too, and the session's cookie is kept.
  .route("login", (login) =>
    login.onHtml("form", (form, page) => page.submit(form, { user: "demo", password: "demo" }, { label: "list" })),
  )
  .route("list", (list) =>
    list.onHtml("a.order", (link, page) =>
      page.visit(link.attr("href"), { label: "order", data: { date: link.text() } }),
    ),
  )
  .route("order", (order) =>
    order.onHtml("main", (el, page) => page.emit({ ...page.data, ...el.extract({ title: "h1", total: ".total" }) })),
  )
  .onError((error) => console.error(error.url, error.message));

for await (const order of crawler.stream({ url: new URL("/login", process.argv[2]), label: "login" })) {
  console.log(order);
}
