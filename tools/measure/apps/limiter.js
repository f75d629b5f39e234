// Counters of rate-limiter-flexible, which a script keeps, and a page that shows what is left.
import Redis from 'ioredis';
import { RateLimiterRedis } from 'rate-limiter-flexible';
import { finish, host, paced, popular, port } from './app.js';

const redis = new Redis({ host, port });
const limiter = new RateLimiterRedis({ storeClient: redis, points: 1e6, duration: 600 });

await paced(30_000, (i) => {
  const client = popular(30_000);
  const address = `10.0.${client >> 8}.${client & 255}`;
  return i % 5 === 0 ? limiter.get(address) : limiter.consume(address);
});
finish(await redis.info());
