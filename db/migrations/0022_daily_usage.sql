-- The same rule as outcomeOf in core/activity/outcome.ts.
CREATE FUNCTION call_outcome(provider text, complete boolean, cancelled boolean) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
  SELECT CASE WHEN provider IS NULL THEN 'unserved' WHEN complete THEN 'complete'
              WHEN cancelled THEN 'cancelled' ELSE 'broken' END
$$;
--> statement-breakpoint
CREATE TABLE "daily_usage" (
	"account_id" text NOT NULL,
	"day_end" timestamp with time zone NOT NULL,
	"key_hash" text NOT NULL,
	"model" text NOT NULL,
	"provider" text NOT NULL,
	"lane" text NOT NULL,
	"outcome" text NOT NULL,
	"calls" bigint NOT NULL,
	"prompt_tokens" bigint NOT NULL,
	"completion_tokens" bigint NOT NULL,
	"reasoning_tokens" bigint NOT NULL,
	"cost_pico" numeric(38, 0) NOT NULL,
	"byok_pico" numeric(38, 0) NOT NULL,
	CONSTRAINT "daily_usage_pk" PRIMARY KEY("account_id","day_end","key_hash","model","provider","lane","outcome")
);
--> statement-breakpoint
CREATE INDEX "daily_usage_by_key" ON "daily_usage" USING btree ("account_id","key_hash","day_end");--> statement-breakpoint
CREATE INDEX "daily_usage_by_age" ON "daily_usage" USING btree ("day_end");--> statement-breakpoint
CREATE INDEX "generations_by_group" ON "generations" USING btree ("account_id","key_hash","model",coalesce("provider", ''),"lane",call_outcome("provider", "complete", "cancelled"),"created_at","id");--> statement-breakpoint
-- Rows that a repeated shipment skips are not in "added", so they are not counted twice. A pool has no reader.
CREATE FUNCTION add_to_daily_usage() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO daily_usage AS sums
  SELECT account_id, date_trunc('day', created_at, 'UTC') + interval '24 hours', key_hash, model, coalesce(provider, ''),
         lane, call_outcome(provider, complete, cancelled), count(*), sum(prompt_tokens), sum(completion_tokens),
         sum(reasoning_tokens), sum(cost_pico), coalesce(sum(provider_cost_pico) FILTER (WHERE byok_id IS NOT NULL), 0)
  FROM added WHERE NOT starts_with(account_id, 'pool_') GROUP BY 1, 2, 3, 4, 5, 6, 7
  ON CONFLICT ON CONSTRAINT daily_usage_pk DO UPDATE SET
    calls = sums.calls + excluded.calls,
    prompt_tokens = sums.prompt_tokens + excluded.prompt_tokens,
    completion_tokens = sums.completion_tokens + excluded.completion_tokens,
    reasoning_tokens = sums.reasoning_tokens + excluded.reasoning_tokens,
    cost_pico = sums.cost_pico + excluded.cost_pico,
    byok_pico = sums.byok_pico + excluded.byok_pico;
  RETURN NULL;
END $$;
--> statement-breakpoint
CREATE TRIGGER generations_add_to_daily_usage AFTER INSERT ON generations REFERENCING NEW TABLE AS added
FOR EACH STATEMENT EXECUTE FUNCTION add_to_daily_usage();
--> statement-breakpoint
-- Shipments wait on the locks above until this commits, so no call is missed or counted twice.
INSERT INTO daily_usage AS sums
SELECT account_id, date_trunc('day', created_at, 'UTC') + interval '24 hours', key_hash, model, coalesce(provider, ''),
       lane, call_outcome(provider, complete, cancelled), count(*), sum(prompt_tokens), sum(completion_tokens),
       sum(reasoning_tokens), sum(cost_pico), coalesce(sum(provider_cost_pico) FILTER (WHERE byok_id IS NOT NULL), 0)
FROM generations WHERE NOT starts_with(account_id, 'pool_') GROUP BY 1, 2, 3, 4, 5, 6, 7;
