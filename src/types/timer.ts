const LONGEST_TICK_MS = 1000;
const FEWEST_TICKS = 10;

/**
 * Calls `fire` once this process has been awake for `ms`. Returns what cancels it. The time is counted in ticks, and a
 * tick counts the same however late it comes, so a machine's sleep or a stopped process uses up one at most.
 */
export function afterAwake(ms: number, fire: () => void): () => void {
  let ticks = Math.max(FEWEST_TICKS, Math.ceil(ms / LONGEST_TICK_MS));
  const tick = (): void => {
    if (--ticks > 0) return;
    clearInterval(timer);
    fire();
  };
  const timer = setInterval(tick, Number.isFinite(ms) ? Math.ceil(ms / ticks) : LONGEST_TICK_MS);
  return () => clearInterval(timer);
}
