CREATE TABLE "token_flows" (
	"account_id" text NOT NULL,
	"epoch" integer NOT NULL,
	"issued_pico" numeric(38, 0) NOT NULL,
	"redeemed_pico" numeric(38, 0) NOT NULL,
	"rounded_pico" numeric(38, 0) NOT NULL,
	"seq" bigint NOT NULL,
	CONSTRAINT "token_flows_account_id_epoch_pk" PRIMARY KEY("account_id","epoch")
);
--> statement-breakpoint
CREATE TABLE "token_keys" (
	"epoch" integer PRIMARY KEY NOT NULL,
	"public_keys" jsonb NOT NULL,
	"sealed_keys" text,
	"issues_until" timestamp with time zone NOT NULL
);
--> statement-breakpoint
CREATE TABLE "token_sales" (
	"account_id" text NOT NULL,
	"digest" text NOT NULL,
	"issues_until" timestamp with time zone NOT NULL,
	CONSTRAINT "token_sales_account_id_digest_pk" PRIMARY KEY("account_id","digest")
);
--> statement-breakpoint
CREATE TABLE "token_spends" (
	"id" text PRIMARY KEY NOT NULL,
	"set_id" text NOT NULL,
	"signatures" jsonb NOT NULL,
	"redeems_until" timestamp with time zone NOT NULL
);
--> statement-breakpoint
ALTER TABLE "ledger" DROP CONSTRAINT "ledger_kind_fits";--> statement-breakpoint
CREATE INDEX "token_sales_by_age" ON "token_sales" USING btree ("issues_until");--> statement-breakpoint
CREATE INDEX "token_spends_by_set" ON "token_spends" USING btree ("set_id");--> statement-breakpoint
CREATE INDEX "token_spends_by_age" ON "token_spends" USING btree ("redeems_until");--> statement-breakpoint
CREATE INDEX "ledger_purchases" ON "ledger" USING btree ("account_id") WHERE "ledger"."kind" = 'purchase';--> statement-breakpoint
ALTER TABLE "ledger" ADD CONSTRAINT "ledger_kind_fits" CHECK (case "ledger"."kind"
        when 'charge' then "ledger"."amount_pico" <= 0 and "ledger"."generation_id" is not null
        when 'credit' then "ledger"."amount_pico" > 0 and "ledger"."reference" is not null
        when 'adjustment' then "ledger"."reference" is not null
        when 'purchase' then "ledger"."amount_pico" < 0 and "ledger"."key_hash" is not null
        when 'redemption' then "ledger"."amount_pico" >= 0 and starts_with("ledger"."account_id", 'pool_')
        else false end);