// Pages behind cache-manager's wrap, through Keyv on node-redis.
import KeyvRedis from '@keyv/redis';
import { createCache } from 'cache-manager';
import Keyv from 'keyv';
import { finish, paced, popular, text, url } from './app.js';

const store = new KeyvRedis(url);
const cache = createCache({ stores: [new Keyv({ store })], ttl: 600_000 });

await paced(20_000, (i) => {
  const id = popular(15_000);
  return i % 50 === 0 ? cache.del(`page:${id}`) : cache.wrap(`page:${id}`, () => ({ id, html: text(200 + (id % 13) * 90) }));
});
finish(await store.client.info());
