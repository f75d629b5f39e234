// Collections that are cached from a database, over a pool of node-redis connections.
// A timeline is rebuilt in several commands, followers in a transaction, and scores in a script.
import { createClient } from 'redis';
import { finish, paced, popular, text, url } from './app.js';

const pool = await Promise.all([1, 2, 3].map(() => createClient({ url }).connect()));
let turn = 0;
const any = () => pool[turn++ % pool.length];
const some = (count, make) => Array.from({ length: count }, (_, i) => make(i));

async function timeline(id) {
  const key = `user:${id}:timeline`;
  if ((await any().lRange(key, 0, 9)).length > 0) return;
  await any().del(key);
  await any().rPush(key, some(5 + (id % 20), (i) => `post:${id + i}:${text(30)}`));
  await any().rPush(key, 'end');
  await any().expire(key, 600);
}

async function followers(id) {
  const key = `user:${id}:followers`;
  if (await any().exists(key)) return any().sIsMember(key, '7');
  const member = id % 4 === 0 ? (i) => `name-${i}` : (i) => String(1000 * i + id);
  await any().multi().sAdd(key, some(id % 16 === 0 ? 150 : 30, member)).expire(key, 600).exec();
}

const storeScores = `for i = 1, #ARGV do redis.call('ZADD', KEYS[1], i * 1.5, ARGV[i]) end`;

async function scores(id) {
  const key = `scores:${id}`;
  if ((await any().zRange(key, 0, 4)).length > 0) return;
  await any().eval(storeScores, { keys: [key], arguments: some(id % 50 === 0 ? 140 : 6, (i) => `player-${id + i}`) });
}

await paced(12_000, (i) => [timeline, followers, scores][i % 3](popular(3000)));
finish(await pool[0].info());
