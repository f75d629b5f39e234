// Orders on ioredis: a reliable queue, a stream with a consumer group, and a ranking that is swapped in.
import Redis from 'ioredis';
import { between, finish, host, paced, popular, port, text } from './app.js';

const [redis, worker, auditor] = [1, 2, 3].map(() => new Redis({ host, port }));
await redis.xgroup('CREATE', 'events', 'audit', '$', 'MKSTREAM');

async function work() {
  for (;;) {
    const id = await worker.blmove('queue', 'working', 'RIGHT', 'LEFT', 0);
    const product = await worker.hget(`order:${id}`, 'product');
    await worker.multi().hset(`order:${id}`, 'state', 'paid').hdel(`order:${id}`, 'note').zincrby('sales:next', 1, `product-${product}`)
      .xadd('events', 'MAXLEN', '~', 4000, '*', 'order', id, 'detail', text(60)).lrem('working', 1, id).exec();
  }
}

async function audit() {
  for (;;) {
    const [[, entries]] = await auditor.xreadgroup('GROUP', 'audit', 'one', 'COUNT', 20, 'BLOCK', 0, 'STREAMS', 'events', '>');
    await auditor.xack('events', 'audit', ...entries.map(([id]) => id));
  }
}

work();
audit();
await paced(6000, async (i) => {
  const id = await redis.incr('orders');
  await redis.hset(`order:${id}`, { product: popular(2000), state: 'new', address: text(between(20, 90)), note: text(40) });
  await redis.lpush('queue', id);
  await redis.zscore('sales', 'product-1');
  if (i % 2500 === 2499) await redis.rename('sales:next', 'sales');
});
finish(await redis.info());
