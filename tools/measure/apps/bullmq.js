// A queue of jobs that keeps those that have ended.
import { Queue, Worker } from 'bullmq';
import Redis from 'ioredis';
import { between, finish, host, paced, port, text } from './app.js';

const jobs = 3000;
const connection = new Redis({ host, port, maxRetriesPerRequest: null });
const queue = new Queue('mail', { connection });
const worker = new Worker('mail', async (job) => ({ sent: job.data.to }), { connection, concurrency: 4 });

let completed = 0;
const done = new Promise((resolve) => worker.on('completed', () => ++completed === jobs && resolve()));
await paced(jobs, (i) => queue.add('send', { to: `user${i}`, body: text(between(20, 400)) }, { delay: i % 10 === 0 ? 500 : 0 }));
await done;
finish(await connection.info());
