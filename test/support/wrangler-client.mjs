#!/usr/bin/env node
// Stands where wrangler would be run, and hands its arguments and input to the server of `wrangler.ts`.
import { text } from "node:stream/consumers";

const body = JSON.stringify({ args: process.argv.slice(2), input: await text(process.stdin) });
const reply = await fetch(process.env.WRANGLER_STAND_IN, { method: "POST", body });
(reply.ok ? console.log : console.error)(await reply.text());
process.exitCode = reply.ok ? 0 : 1;
