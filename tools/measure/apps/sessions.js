// Sessions in connect-redis. A visitor whose session is gone logs in again.
import { RedisStore } from 'connect-redis';
import { createClient } from 'redis';
import { finish, paced, popular, random, text, url } from './app.js';

const client = await createClient({ url }).connect();
const store = new RedisStore({ client, ttl: 1800 });

await paced(15_000, async () => {
  const [visitor, changes] = [popular(10_000), random() < 0.2];
  const id = (visitor * 2654435761).toString(16).padStart(32, 'a');
  const session = await store.get(id);
  const fresh = { cookie: { httpOnly: true }, visitor, cart: text(100 + (visitor % 7) * 80) };
  await (session && !changes ? store.touch(id, session) : store.set(id, fresh));
});
finish(await client.info());
