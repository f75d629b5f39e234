// What the applications share. Each is run as `node NAME.js PORT`, makes the
// same choices in every run, and ends by printing the server's INFO.
import { setTimeout as sleep } from 'node:timers/promises';

export const host = '127.0.0.1';
export const port = Number(process.argv[2]);
export const url = `redis://${host}:${port}`;

let state = 1;

export function random() {
  state = (state * 48271) % 2147483647;
  return state / 2147483647;
}

export const between = (low, high) => low + Math.floor(random() * (high - low + 1));

// popular picks one of so many ids, the low ones most often.
export const popular = (ids) => Math.floor(ids * random() ** 3);

export const text = (length) => 'x'.repeat(length);

// paced takes so many steps, evenly over half a minute.
export async function paced(steps, step) {
  const start = Date.now();
  for (let i = 0; i < steps; i++) {
    const early = start + (30_000 * i) / steps - Date.now();
    if (early > 20) await sleep(early);
    await step(i);
  }
}

export function finish(info) {
  process.stdout.write(info, () => process.exit(0));
}
