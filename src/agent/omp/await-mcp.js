// omp gives MCP servers a quarter of a second, and then asks its model without their tools.
const WANTED = __TOOLS__;
const PATIENCE_MS = 20_000;

export default (pi) =>
  pi.on("session_start", async () => {
    const offered = () => pi.getAllTools().filter((tool) => (tool.name ?? tool).startsWith("mcp__"));
    const deadline = Date.now() + PATIENCE_MS;
    while (offered().length < WANTED) {
      if (Date.now() > deadline) {
        console.error("it did not take the tools of the mock MCP servers; run the exam again");
        process.exit(1);
      }
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  });
