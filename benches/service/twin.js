Bun.serve({
  hostname: "127.0.0.1",
  port: Number(Bun.argv[2]),
  idleTimeout: 60,
  routes: { "/json": () => Response.json({ message: "Hello, World!" }) },
});
