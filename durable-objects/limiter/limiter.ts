import { DurableObject } from "cloudflare:workers";
import type { Env } from "../../services/env.ts";

export class Limiter extends DurableObject<Env> {}
