/** Work that two tabs must not do at once. */

const lastInLine = new Map<string, Promise<unknown>>();

/** Browsers have locks only on https and localhost. Elsewhere each tab queues by itself. */
export function exclusively<Result>(name: string, task: () => Promise<Result>): Promise<Result> {
  const locked = async () => (navigator.locks ? navigator.locks.request(name, task) : task());
  const result = (lastInLine.get(name) ?? Promise.resolve()).then(locked, locked);
  lastInLine.set(name, result);
  return result;
}
