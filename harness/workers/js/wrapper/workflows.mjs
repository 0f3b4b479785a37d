import { ask, intercept, settings } from "./host.mjs";
import { Invocation, step, textOf } from "./invocation.mjs";

const DEFAULT_RETRIES = { limit: 5, delay: 10_000, backoff: "exponential" };
const UNITS = { second: 1e3, minute: 60e3, hour: 3600e3, day: 86400e3, week: 604800e3, month: 2629800e3, year: 31557600e3 };

function milliseconds(duration) {
  const [, count, unit] = /^([\d.]+)\s*(\w+?)s?$/.exec(duration) ?? [];
  return typeof duration === "number" ? duration : count * UNITS[unit];
}

// The simulator keeps every instance open, and some versions run out of memory at about 2,700.
const MOST_OPEN = 1000;
const open = new Map();

/** Takes the oldest instances out of the simulator once they have ended. hookgauge remembers them in its place. */
async function makeRoom() {
  for (const [key, { workflow, handle, binding }] of Array.from(open).slice(0, Math.max(open.size - MOST_OPEN, 0))) {
    if (!open.delete(key)) continue;
    const status = await handle.status().catch(() => null);
    if (!["complete", "errored", "terminated"].includes(status?.status)) continue;
    await ask("retire", { binding, id: handle.id, status });
    await workflow.unsafeAbort?.(handle.id, "retired");
  }
}

export function standInWorkflow(workflow, binding) {
  const retired = async (requests, starting) => {
    const statuses = await ask("instances", { starting, instances: requests.map((request) => ({ binding, id: String(request?.id ?? "") })) });
    return statuses.map((status, i) => status && { id: requests[i].id, status: async () => status });
  };
  const start = (method, values, requests, create) =>
    step({ kind: "enqueue", source: binding, name: `${binding}.${method}`, values }, async () => {
      const ended = await retired(requests, true);
      const fresh = requests.filter((_, i) => !ended[i]);
      const handles = fresh.length > 0 || requests.length === 0 ? await create(fresh) : [];
      for (const handle of handles) open.set(`${binding} ${handle.id}`, { workflow, handle, binding });
      await makeRoom();
      return [...handles, ...ended.filter(Boolean)];
    });
  intercept(workflow, "create", async (create, ...values) => (await start("create", values, [values[0]], async () => [await create(...values)]))[0]);
  intercept(workflow, "createBatch", (create, batch) => start("createBatch", [batch], batch, create));
  intercept(workflow, "get", async (get, id) => (await retired([{ id }], false))[0] ?? get(id));
}

/** Skips the delays between the tries of a Workflow's steps, as the broker does a queue's. Its sleeps take their time. */
export function hurryWorkflow(Workflow) {
  intercept(Workflow.prototype, "run", (run, event, steps) => {
    const invocation = new Invocation("a Workflow", { trail: [textOf(event)] });
    const hurried = (name, ...rest) => {
      const [work, config = {}] = typeof rest[0] === "function" ? [rest[0]] : [rest[1], rest[0]];
      const retries = { ...DEFAULT_RETRIES, ...config.retries };
      const delay = milliseconds(retries.delay);
      if (!(delay >= settings.longestWait)) return steps.do(name, config, (...args) => invocation.run(() => work(...args)));
      let tries = 0;
      return steps.do(name, { ...config, retries: { ...retries, delay: settings.longestWait, backoff: "constant" } }, (...args) => {
        const growth = { constant: 1, linear: tries, exponential: 2 ** (tries - 1) }[retries.backoff];
        if (tries++ > 0) invocation.ahead += delay * growth - settings.longestWait;
        return invocation.run(() => work(...args));
      });
    };
    return run(event, new Proxy(steps, { get: (_, name) => (name === "do" ? hurried : (...args) => steps[name](...args)) }));
  });
}
